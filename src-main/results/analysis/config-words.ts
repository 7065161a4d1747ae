// A config's fields and values in words and units. A field that is not listed here is spelled out from its name.

import { formatBytes, formatCount, formatGbps, formatSpan } from '../../../src-shared/common/units.ts';

/** By the end of a path. An empty label is a message that only holds others. */
const labels: Record<string, string> = {
  traffic_patterns: 'pattern',
  traffic_characteristics: '',
  size_distribution_params_in_bytes: '',
  open_loop_parameters: '',
  memory_resource_policy: '',
  metrics_collection: '',
  group_size: 'followers',
  quorum_time_out_sec: 'wait for followers',
  global_traffic_id: 'id',
  mean: 'message size',
  min: 'smallest size',
  max: 'largest size',
  message_size_distribution_type: 'sizes',
  op_ratio: 'operation',
  op_code: 'operation',
  op_size: 'size',
  ratio: 'weight',
  expected_offered_load_ratio: 'share of the bytes',
  connection_type: 'transport',
  closed_loop_max_outstanding: 'operations in flight',
  outstanding_per_qp: 'in flight on each QP',
  offered_load_gbps: 'load of each initiator',
  arrival_time_distribution_type: 'arrivals',
  experiment_time: 'measured time',
  buffer_time: 'buffer before and after',
  inline_threshold: 'inline up to',
  override_queue_depth: 'send queue depth',
  num_prepost_receive_ops: 'extra receives',
  thread_affinity_type: 'pinning',
  flows: 'flow',
  repeat: 'QPs',
  size_bytes: 'size of the whole array',
  chunk_bytes: 'largest chunk',
};

const ENUM_PREFIX =
  /^(RDMA_OP|CONNECTION_TYPE|(ARRIVAL_TIME|MESSAGE_SIZE)_DISTRIBUTION|THREAD_AFFINITY(_TYPE)?|COMPLETION_QUEUE_POLICY|MEMORY|REGISTRATION|SHAPE|RAILS|COLLECTIVE)_/;
const spelled = (name: string): string =>
  name
    .replaceAll('_', ' ')
    .replace(/\b(qp|pd|mr|cq|rnr|gpu|cpu|rdma|cm|rc|uc|ud|cuda)(?=s?\b)/g, (term) => term.toUpperCase());

/** `paths` are all that the configs have. The one item of a list goes without its number. */
export function fieldLabeller(paths: readonly string[]): (path: string) => string {
  const listsIn = (path: string) => [...path.matchAll(/\[1\]/g)].map(({ index }) => path.slice(0, index));
  const long = new Set(paths.flatMap(listsIn));
  return (path) => {
    const [, alias] = /^follower_alias_to_id\.(.*)/s.exec(path) ?? [];
    if (alias !== undefined) return `Id of ${alias}`;
    const steps = [...path.matchAll(/(\w+)(?:\[(\d+)\])?/g)].map(({ 1: name = '', 2: place, index }) => {
      const label = labels[name] ?? spelled(name);
      if (place === undefined) return label;
      return long.has(path.slice(0, index) + name) ? `${label} ${place}` : '';
    });
    const text = steps
      .filter(Boolean)
      .join(', ')
      .replace(/(operation \d+), operation$/, '$1');
    return text.charAt(0).toUpperCase() + text.slice(1);
  };
}

function unitOf(path: string): { format: (value: number) => string; exact: string } | undefined {
  if (/(bytes(\.\w+)?|op_size|inline_threshold)$/.test(path)) return { format: formatBytes, exact: 'B' };
  if (path.endsWith('_gbps')) return { format: formatGbps, exact: 'Gb/s' };
  if (/(_time|\.rest|_sec)$/.test(path)) return { format: (seconds) => formatSpan(seconds * 1e9), exact: 's' };
  return undefined;
}

/** One field's values, as proto JSON writes them. Unlike values never read alike. */
export function valueTexts(path: string, values: readonly (string | null)[]): string[] {
  const unit = unitOf(path);
  const textOf = (value: string | null, isExact: boolean): string => {
    if (value === null) return 'not set';
    if (/(description|names|gpu)$/.test(path)) return value;
    if (unit) return isExact ? `${Number.parseFloat(value)} ${unit.exact}` : unit.format(Number.parseFloat(value));
    if (/^\d+$/.test(value)) return formatCount(Number(value));
    if (/^\d+\.\d+$/.test(value) && !isExact) return String(Number(Number(value).toPrecision(3)));
    if (value.startsWith('RDMA_OP_')) return spelled(value.replace(ENUM_PREFIX, ''));
    return { true: 'yes', false: 'no', '{}': 'set' }[value] ?? spelled(value.replace(ENUM_PREFIX, '').toLowerCase());
  };
  const rounded = values.map((value) => textOf(value, false));
  return new Set(rounded).size === new Set(values).size ? rounded : values.map((value) => textOf(value, true));
}
