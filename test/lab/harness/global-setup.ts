import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { root } from '../../../scripts/lib/shell.mjs';
import { newSharedFolder } from './guest.mjs';
import { labImage, labObstacle } from './image.mjs';

/** A run leaves V8's code caches beside the bundles. A guest's user could not write them, and is slow without. */
function makeCodeCaches(home: string) {
  const args = ['dist/verbslab.cjs', 'run', 'examples/quickstart.textpb', '--local', '--time', '100ms'];
  spawnSync(process.execPath, args, { cwd: root, env: { ...process.env, VERBSLAB_HOME: home }, timeout: 60_000 });
}

// Runs only when a lab test is selected. A slow download here counts against no test's deadline.
export default function setup(project: TestProject) {
  if (labObstacle()) return;
  labImage();
  const folder = newSharedFolder();
  makeCodeCaches(join(folder, '.home'));
  project.provide('labFolder', folder);
}
