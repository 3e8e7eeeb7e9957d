#!/usr/bin/env node
// Starts the binary from the package for this platform. With `--binary-path`, prints where that is instead.
"use strict";
const { spawn } = require("child_process");
const path = require("path");
const { version, platforms } = require("./package.json");

function fail(message) {
  console.error(`dshc: ${message}`);
  // As dshc's own, these statuses mean that it could not answer, or under `run` that the command has not run.
  process.exit(process.argv[2] === "run" ? 125 : 2);
}

function findBinary() {
  const here = `${process.platform}-${process.arch}`;
  const name = platforms[here];
  if (!name) fail(`there is no binary for ${here}; build dshc from its source`);
  let manifest;
  try {
    manifest = require.resolve(`${name}/package.json`);
  } catch {
    manifest = null;
  }
  if (!manifest || require(manifest).version !== version) {
    fail(`the binary is missing; install ${name}-${version}.tgz from the same release, beside this package`);
  }
  return path.join(path.dirname(manifest), "bin", process.platform === "win32" ? "dshc.exe" : "dshc");
}

function start(binary, words) {
  const child = spawn(binary, words, { stdio: "inherit" });
  // A terminal sends Ctrl-C and Ctrl-\ to the binary too, so passing those on would deliver them twice.
  const fromTerminal = [0, 1, 2].some(require("tty").isatty) ? ["SIGINT", "SIGQUIT"] : [];
  for (const signal of ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => fromTerminal.includes(signal) || child.kill(signal));
  }
  child.on("error", (error) => fail(`cannot start ${binary}: ${error.message}`));
  child.on("exit", (status, signal) => process.exit(status ?? 128 + require("os").constants.signals[signal]));
}

const words = process.argv.slice(2);
if (words.length === 1 && words[0] === "--binary-path") {
  console.log(findBinary());
} else {
  start(findBinary(), words);
}
