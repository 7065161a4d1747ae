import { resolve } from 'node:path';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';
import { contentSecurityPolicy } from './src-shared/api/platform.ts';

const at = (path: string): string => resolve(import.meta.dirname, path);

// One CommonJS file each, with its libraries inside. A sandboxed preload can be nothing else.
const bundle = (entry: string, outDir: string) => ({
  outDir: at(outDir),
  emptyOutDir: true,
  externalizeDeps: false,
  lib: { entry: at(entry), formats: ['cjs' as const] },
  rolldownOptions: {
    external: ['cpu-features', /\.node$/],
    output: { entryFileNames: '[name].cjs', codeSplitting: false },
  },
});

export default defineConfig({
  main: { build: bundle('src-main/shells/electron/main.ts', 'dist/electron') },
  preload: { build: bundle('src-preload/preload.ts', 'dist/preload') },
  renderer: {
    root: at('src-renderer'),
    plugins: [
      react(),
      {
        // The window loads the page from a file, where no header can carry the policy.
        name: 'content-security-policy',
        apply: 'build',
        transformIndexHtml: (html) => html.replace('%POLICY%', contentSecurityPolicy),
      },
    ],
    build: {
      outDir: at('dist/renderer'),
      emptyOutDir: true,
      // Browsers load this too, and may be older than the window's Chromium.
      target: 'es2023',
      minify: true,
      reportCompressedSize: false,
      chunkSizeWarningLimit: 1500,
      rolldownOptions: { input: at('src-renderer/index.html') },
    },
  },
});
