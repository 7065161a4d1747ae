// Every JSON file that VerbsLab stores or exports begins with one of these. docs/formats.md lists them.
// Within one version, fields are only ever added, and with a default for the files that lack them.
import { ProblemError } from './problem.ts';

export interface FileFormat {
  format: string;
  version: number;
}

export const formats = {
  label: { format: 'verbslab-label', version: 1 },
  target: { format: 'verbslab-target', version: 1 },
  steps: { format: 'verbslab-steps', version: 1 },
  wholeRecord: { format: 'verbslab-record', version: 1 },
  run: { format: 'verbslab-run', version: 1 },
  journal: { format: 'verbslab-journal', version: 1 },
  series: { format: 'verbslab-series', version: 1 },
  charts: { format: 'verbslab-charts', version: 1 },
  queuePairs: { format: 'verbslab-queue-pairs', version: 1 },
  probe: { format: 'verbslab-probe', version: 1 },
  verdicts: { format: 'verbslab-verdicts', version: 1 },
  runLink: { format: 'verbslab-run-link', version: 1 },
  pruning: { format: 'verbslab-pruning', version: 1 },
  headings: { format: 'verbslab-headings', version: 1 },

  campaign: { format: 'verbslab-campaign', version: 1 },
  campaignProgress: { format: 'verbslab-campaign-progress', version: 1 },
  campaignPlan: { format: 'verbslab-campaign-plan', version: 1 },
  campaignPoint: { format: 'verbslab-campaign-point', version: 1 },
  campaignLink: { format: 'verbslab-campaign-link', version: 1 },
  heldHosts: { format: 'verbslab-held-hosts', version: 1 },
  consent: { format: 'verbslab-consent', version: 1 },
  queue: { format: 'verbslab-queue', version: 1 },
  claim: { format: 'verbslab-claim', version: 1 },

  acceptance: { format: 'verbslab-acceptance', version: 1 },
  fabricCheck: { format: 'verbslab-fabric-check', version: 1 },
  fabricPaths: { format: 'verbslab-fabric-paths', version: 1 },
  fabricHeading: { format: 'verbslab-fabric-heading', version: 1 },
  sizes: { format: 'verbslab-sizes', version: 1 },
  sizesLink: { format: 'verbslab-sizes-link', version: 1 },
  search: { format: 'verbslab-search', version: 1 },
  searchLink: { format: 'verbslab-search-link', version: 1 },
  hostList: { format: 'verbslab-host-list', version: 1 },
  experiment: { format: 'verbslab-experiment', version: 1 },
  experimentDraft: { format: 'verbslab-experiment-draft', version: 1 },
  campaignDraft: { format: 'verbslab-campaign-draft', version: 1 },
  settings: { format: 'verbslab-settings', version: 1 },
  deployment: { format: 'verbslab-deployment', version: 1 },
  window: { format: 'verbslab-window', version: 1 },

  // These are only exported, and never read back.
  campaignResults: { format: 'verbslab-campaign-results', version: 1 },
  comparison: { format: 'verbslab-comparison', version: 1 },
  diagnosis: { format: 'verbslab-diagnosis', version: 1 },
  probes: { format: 'verbslab-probes', version: 1 },
} as const satisfies Record<string, FileFormat>;

export class NewerFormatError extends ProblemError {
  constructor(subject: string, version: number, expected: FileFormat) {
    const versions = `format ${version}; this one reads up to ${expected.version}`;
    const message = `${subject} was written by a newer VerbsLab (${versions}), and is left as it is.`;
    super({ kind: 'input', code: 'newer-format', message, remedy: 'Update VerbsLab to open it.' });
  }
}

/** Whether a file's `format` and `version` are those expected. Throws if only its version is too new. */
export function hasFormat(subject: string, header: unknown, expected: FileFormat): boolean {
  const { format, version = 0 } = (header ?? {}) as Partial<FileFormat>;
  if (format !== expected.format || !Number.isInteger(version) || version < 1) return false;
  if (version > expected.version) throw new NewerFormatError(subject, version, expected);
  return true;
}
