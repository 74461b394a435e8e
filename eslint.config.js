import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["assets/**", "tests/browser/**"], languageOptions: { globals: globals.browser } },
  { files: ["tests/**", "tools/**"], languageOptions: { globals: { ...globals.node, Bun: "readonly" } } },
];
