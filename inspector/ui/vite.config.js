import { defineConfig } from "vite";
import solid from "vite-plugin-solid";

// The Go handler serves these names, from one flat folder under any prefix.
export default defineConfig({
  base: "./",
  plugins: [solid()],
  build: {
    outDir: "../dist",
    emptyOutDir: true,
    modulePreload: false,
    rolldownOptions: {
      output: {
        entryFileNames: "inspector.js",
        assetFileNames: "inspector[extname]",
        postBanner: "/* Built from inspector/ui. Includes Solid, (c) 2016-2025 Ryan Carniato, under the MIT licence. */",
      },
    },
  },
});
