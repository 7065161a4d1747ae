import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { ProblemError } from '../../../src-shared/model/problem.ts';
import { shippedPath } from '../../storage/paths.ts';

export interface PageFile {
  type: string;
  body: Buffer | string;
}

const types: Record<string, string> = { '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };

/** The built page, by address. It is read once, so no request names a path, and a rebuild cannot break an open page. */
export function pageFiles(token: string): Map<string, PageFile> {
  const folder = shippedPath('dist', 'renderer');
  if (!existsSync(join(folder, 'index.html'))) {
    throw new ProblemError({
      kind: 'internal',
      code: 'unexpected-error',
      message: 'The app has not been built.',
      remedy: 'Run: npm run build',
    });
  }
  const html = readFileSync(join(folder, 'index.html'), 'utf8').replaceAll('"./assets/', `"/${token}/assets/`);
  const files = new Map<string, PageFile>([['', { type: 'text/html; charset=utf-8', body: html }]]);
  for (const name of readdirSync(join(folder, 'assets'))) {
    const type = types[extname(name)] ?? 'application/octet-stream';
    files.set(`/assets/${name}`, { type, body: readFileSync(join(folder, 'assets', name)) });
  }
  return files;
}
