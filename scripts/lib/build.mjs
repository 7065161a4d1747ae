import { copyAgentHeaders } from './agent-sources.mjs';
import { buildApp } from './app.mjs';
import { buildBundles } from './bundles.mjs';
import { installDependencies } from './dependencies.mjs';
import { buildAddon } from './native.mjs';
import { writeNotices } from './notices.mjs';
import { removeStalePrebuilts } from './prebuilt.mjs';
import { generateSchema } from './schema.mjs';

/** Brings dist/ up to date, doing only the steps whose inputs changed. */
export async function build({ withApp = true, withAddon = true } = {}) {
  await installDependencies();
  await generateSchema();
  await buildBundles();
  if (withApp) await buildApp();
  await copyAgentHeaders();
  await writeNotices();
  removeStalePrebuilts();
  if (withAddon) await buildAddon();
}
