// Builds the library into dist/. For Go packages to embed, builds its main entry into bundle/client.js, and each
// pages/NAME/index.html into a folder.
//
//   node build.js              everything
//   node build.js --library    only the library
//   node build.js --bundle     only bundle/client.js
//   node build.js NAME...      only those pages
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import process from "node:process";
import { build } from "vite";

const web = import.meta.dirname;
const configFile = join(web, "vite.config.ts");

async function buildLibrary() {
  const entry = Object.fromEntries(["index", "solid/index"].map((name) => [name, join(web, "src", `${name}.ts`)]));
  await build({ configFile, root: web, build: { lib: { entry, formats: ["es"] }, minify: false, rolldownOptions: { external: [/^solid-js/] } } });
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, "-p", join(web, "tsconfig.build.json")], { stdio: "inherit" });
  copyFileSync(join(web, "../LICENSE"), join(web, "dist/LICENSE"));
}

// It is not minified, so that a game's author can read it in the browser's debugger.
async function buildBundle() {
  const lib = { entry: join(web, "src/index.ts"), formats: ["es"], fileName: () => "client.js" };
  const output = { postBanner: "/* Orrery's client, under the MIT licence. Built from web/src by web/build.js. DO NOT EDIT. */" };
  await build({ configFile, root: web, build: { lib, outDir: "bundle", minify: false, rolldownOptions: { output } } });
}

// A browser is sent the page without THIRD_PARTY_NOTICES.
function solidNotice() {
  return `/*! This includes Solid, under this licence:\n\n${readFileSync(join(web, "node_modules/solid-js/LICENSE"), "utf8").trim()}\n*/`;
}

async function buildPage(name) {
  const root = join(web, "pages", name);
  if (!existsSync(join(root, "index.html"))) throw new Error(`there is no pages/${name}/index.html`);
  const settings = join(root, "page.json");
  const { outDir: folder = "bundle" } = existsSync(settings) ? JSON.parse(readFileSync(settings, "utf8")) : {};
  const outDir = resolve(root, folder);
  const source = existsSync(outDir) && readdirSync(outDir, { recursive: true }).find((file) => /\.(go|tsx?|md)$/.test(file));
  if (source) throw new Error(`the page ${name} would empty ${outDir}, which has ${source}; give it a folder of its own`);
  const output = { postBanner: (chunk) => (chunk.moduleIds.some((id) => id.includes("/solid-js/")) ? solidNotice() : "") };
  await build({ configFile, root, base: "./", build: { outDir, emptyOutDir: true, modulePreload: { polyfill: false }, rolldownOptions: { output } } });
}

function allPages() {
  const folder = join(web, "pages");
  return existsSync(folder) ? readdirSync(folder).filter((name) => existsSync(join(folder, name, "index.html"))) : [];
}

try {
  const parts = new Map([["--library", buildLibrary], ["--bundle", buildBundle]]);
  const targets = process.argv.length > 2 ? process.argv.slice(2) : [...parts.keys(), ...allPages()];
  for (const target of targets) await (parts.get(target) ?? buildPage)(target);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
