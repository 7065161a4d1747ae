import { resolve } from 'node:path';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';
import { contentSecurityPolicy } from './proto/api/platform.ts';

const at = (path: string): string => resolve(import.meta.dirname, path);

export default defineConfig({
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
