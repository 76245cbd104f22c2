import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "../backend/homolog_api/static",
    emptyOutDir: true,
    assetsInlineLimit: 0, // the content security policy allows no data: addresses
    chunkSizeWarningLimit: 700, // three.js alone is over the default
    license: { fileName: "licenses.md" },
  },
  worker: { format: "es" },
  // The API refuses a foreign origin, so the proxy keeps the Host header.
  server: { proxy: { "/api": { target: process.env.HOMOLOG_URL ?? "http://127.0.0.1:8000", changeOrigin: false } } },
});
