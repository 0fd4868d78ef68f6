// The routine under test.
import { linearRegression, linearRegressionLine, rSquared, sampleCorrelation } from "simple-statistics";

export function fit(x, y) {
  const points = x.map((value, row) => [value, y[row]]);
  const line = linearRegression(points);
  return {
    intercept: line.b,
    slope: line.m,
    "r.squared": rSquared(points, linearRegressionLine(line)),
    cor: x.length > 1 ? sampleCorrelation(x, y) : NaN,
  };
}
