// node vendored.mjs DIR, where DIR was written by `linreg-exact export`. It needs no Python.
import { readFileSync } from "node:fs";
import { fit } from "./fit.mjs";

const read = (file) => JSON.parse(readFileSync(`${process.argv[2]}/${file}`, "utf8"));
const number = (text) => Number(text?.replace("Inf", "Infinity"));
const within = (got, passes) => (Number.isNaN(got) ? passes.undefined : number(passes.low) <= got && got <= number(passes.high));

for (const { id, file } of read("index.json").cases) {
  const { inputs: { xy }, quantities } = read(file);
  if (!xy || xy.needs.some((feature) => feature !== "missing")) continue; // not a plain x and y
  // The routine has no rule for missing values, so it gets only the complete rows.
  const { x, y } = xy.request;
  const isComplete = (_, row) => x[row] !== null && y[row] !== null;
  const results = fit(x.filter(isComplete).map(Number), y.filter(isComplete).map(Number));
  const values = Object.entries(quantities)
    .filter(([quantity]) => !xy.not_asked.includes(quantity))
    .map(([quantity, { name, keys, passes, passes_as_r }]) => ({
      quantity, name,
      passes: xy.passes[quantity] ?? passes,
      passes_as_r: quantity in xy.passes ? xy.passes_as_r[quantity] : passes_as_r,
      got: results[name !== "estimate" ? name : keys[0] === "(Intercept)" ? "intercept" : "slope"],
    }))
    .filter(({ got }) => got !== undefined);
  // If the coefficients are not the true ones but are R's, the whole answer is held to R's fit.
  const estimates = values.filter(({ name }) => name === "estimate");
  const isAsR = !estimates.every(({ got, passes }) => within(got, passes))
    && estimates.every(({ got, passes_as_r }) => passes_as_r && within(got, passes_as_r));
  for (const { quantity, got, passes, passes_as_r } of values) {
    const isOk = within(got, isAsR ? passes_as_r : passes);
    console.log(isOk ? "ok" : "FAIL", id, quantity);
    if (!isOk) process.exitCode = 1;
  }
}
