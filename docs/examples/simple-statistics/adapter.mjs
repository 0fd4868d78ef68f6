// linreg-exact check --command 'node adapter.mjs'
import { createInterface } from "node:readline";
import { fit } from "./fit.mjs";

const send = (message) => console.log(JSON.stringify(message, (key, value) =>
  typeof value === "number" && !Number.isFinite(value) ? String(value) : value)); // JSON has no NaN

send({ protocol: 1, name: "simple-statistics", takes: "xy", quantities: ["intercept", "slope", "r.squared", "cor"] });
for await (const line of createInterface({ input: process.stdin })) {
  const { id, x, y } = JSON.parse(line);
  send({ id, results: fit(x.map(Number), y.map(Number)) });
}
