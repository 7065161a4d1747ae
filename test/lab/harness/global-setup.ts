import type { TestProject } from 'vitest/node';
import { newSharedFolder } from './guest.mjs';
import { labImage, labObstacle } from './image.mjs';

// Runs only when a lab test is selected. A slow download here counts against no test's deadline.
export default function setup(project: TestProject) {
  if (labObstacle()) return;
  labImage();
  project.provide('labFolder', newSharedFolder());
}
