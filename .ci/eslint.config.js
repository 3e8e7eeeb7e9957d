// ESLint's recommended rules, for scripts that run under Node.js.
module.exports = [
  require("@eslint/js").configs.recommended,
  { languageOptions: { sourceType: "commonjs", globals: { process: "readonly", console: "readonly" } } },
];
