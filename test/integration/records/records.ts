import { modelCli } from '../../support/model-cli.ts';

export const HOSTS = ['--hosts', 'gpu[01-04]'];
export const SLOW = { kind: 'slow-port', host: 'gpu03', device: 0, direction: 'send', share: 0.25 } as const;

export const pattern = (traffic: string, characteristics = '') =>
  `traffic_patterns { ${traffic} traffic_characteristics { op_ratio { op_code: RDMA_OP_WRITE }
    size_distribution_params_in_bytes { mean: 65536 } experiment_time { seconds: 1 } ${characteristics} } }`;
export const TWO_FLOWS = 'explicit_traffic { flows { initiator: 0 target: 1 } flows { initiator: 2 target: 3 } }';
export const CLOSED_LOOP = `${TWO_FLOWS} closed_loop_max_outstanding: 32`;

/** A model cluster, and for each kind of record the command that makes one there. The campaign has three points. */
export function records(description: Parameters<typeof modelCli>[0] = {}) {
  const lab = modelCli(description);
  const config = lab.file('flows.textpb', `group_size: 4 ${pattern(CLOSED_LOOP)}`);
  const sizes =
    'base_file: "flows.textpb" variants { name: "size" field: "mean" values: ["65536", "131072", "262144"] }';
  const make = {
    run: ['run', config, ...HOSTS],
    campaign: ['sweep', lab.file('sizes.textpb', sizes), ...HOSTS],
    fabric: ['fabric', '--time', '100ms', ...HOSTS],
  };
  return { ...lab, make };
}

export const kinds = ['run', 'campaign', 'fabric'] as const;
