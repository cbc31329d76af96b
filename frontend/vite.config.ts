import { defineConfig } from "vite";
import { viteSingleFile } from "vite-plugin-singlefile";

export default defineConfig({
  plugins: [viteSingleFile()],
  build: { outDir: "../server/scenescope/static", emptyOutDir: false, license: { fileName: "licences.md" } },
});
