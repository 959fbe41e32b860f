import { fileURLToPath } from "node:url";
import solid from "vite-plugin-solid";
import { defineConfig } from "vitest/config";

const source = (path: string) => fileURLToPath(new URL(`src/${path}`, import.meta.url));

// The library, the pages and the tests share this. build.js adds what is particular to a bundle.
export default defineConfig({
  plugins: [solid({ hot: false })],
  resolve: {
    alias: [
      { find: /^@orrery\/client$/, replacement: source("index.ts") },
      { find: /^@orrery\/client\/solid$/, replacement: source("solid/index.ts") },
    ],
  },
  test: { environment: "node", testTimeout: 60_000, include: ["{test,pages}/**/*.test.{ts,tsx}"] },
});
