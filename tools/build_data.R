# Writes each named data set as CSV. Arguments: the folder, then NAME=PACKAGE::OBJECT for each.
arguments <- commandArgs(trailingOnly = TRUE)

prepare <- function(name, data) {
  if (name == "flights") return(data[c("air_time", "distance")])
  if (name != "airquality_sqrt") return(data)
  kept <- data[!is.na(data$Ozone), ][-82, ]
  # The roots are R's doubles, written out in full.
  data.frame(Temp = kept$Temp, Ozone = sub("\\.?0+$", "", sprintf("%.52f", sqrt(kept$Ozone))), Ozone_ppb = kept$Ozone)
}

for (pair in strsplit(arguments[-1], "=")) {
  source <- strsplit(pair[2], "::")[[1]]
  data <- prepare(pair[1], as.data.frame(getExportedValue(source[1], source[2])))
  write.csv(data, file.path(arguments[1], paste0(pair[1], ".csv")), row.names = FALSE, quote = FALSE)
  about <- packageDescription(source[1])
  cat(pair[1], about$Version, about$License, sep = "\t", fill = 1000)
}
