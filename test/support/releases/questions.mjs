// What a release is asked about its stored folder. `$name` is the id of a record that make-folder.mjs made.
const each = (names, question) => names.split(' ').map(question);
const tables = 'summary queue-pairs seconds probes';
const future = '2100-01-01T00:00:00Z';

export const commands = [
  'runs --json',
  'runs --json --tag nightly',
  'runs --json --outcome interrupted',
  `runs --json --last-success --experiment flow --since 2000-01-01T00:00:00Z --until ${future}`,
  'campaigns --json',
  ...each('$passed $missed $failed $stopped $linked $overSsh last', (id) => `show ${id} --json`),
  'show out/run/report.textpb --json',
  'show $passed --json --range 1s..3s',
  'show $passed --json --range steady',
  ...each('$passed $failed $crashedRun', (id) => `show ${id} --json --journal`),
  ...each('$sizes out/campaign $halfDone $queued last-campaign', (id) => `show ${id} --json`),
  'show $sizes --json --result p99 --where size=4096',
  'show nothing --json',
  ...each('json textpb html', (format) => `export $passed --format ${format}`),
  ...each(tables, (table) => `export $passed --format csv --table ${table}`),
  'export $passed --format json --table probes',
  ...each('$missed $failed $overSsh $crashedRun', (id) => `export ${id} --format csv`),
  ...each('json csv html', (format) => `export $sizes --format ${format}`),
  ...each('$broken $halfDone', (id) => `export ${id} --format csv`),
  'compare $passed $overSsh --json',
  'compare $sizes $sizes --json --where-a size=2048 --where-b size=4096',
  'compare $passed $sizes --json',
  ...each('$passed $missed $failed $sizes', (id) => `judge ${id} --json`),
  `prune --json --dry-run --before ${future}`,
  `prune --json --dry-run --before ${future} --campaigns`,
  'fabric list --json',
  ...each('last $stoppedCheck', (id) => `fabric show ${id} --json`),
  ...each('json csv html', (format) => `fabric export out/fabric --format ${format}`),
  'queue list --json',
  'hosts list --json',
  'hosts show rack --json',
  'hosts expand lab --json',
  'check files/flow.textpb files/sizes.textpb files/probes.textpb --json',
  'check files/wrong.textpb --json',
  'plan files/flow.textpb',
  'sweep files/sizes.textpb --dry-run --json',
  'sweep files/broken.textpb --dry-run --json',
  // Last, since they store their verdicts.
  'judge $overSsh --json --threshold throughput>=10% --threshold p99<=1ns --baseline $passed',
  'judge $failed --json --threshold p99<=10s',
  'judge $broken --json --threshold p99<=10s',
];

const about =
  (id, more = '') =>
  (name) =>
    `${name} {"id":"${id}"${more}}`;
const text = JSON.stringify(
  'group_size: 2 traffic_patterns { bandwidth_traffic { target: 1 } closed_loop_max_outstanding: 8 ' +
    'connection_type: CONNECTION_TYPE_RC traffic_characteristics { op_ratio { op_code: RDMA_OP_READ ratio: 1 } ' +
    'message_size_distribution_type: MESSAGE_SIZE_DISTRIBUTION_FIXED size_distribution_params_in_bytes { mean: 64 } ' +
    'experiment_time { seconds: 1 } } }',
);
const proposal = `"name":"p","text":"base_file: \\"flow.textpb\\" trials: 2","folder":"files","target":{"kind":"local"}`;

export const calls = [
  'app.theme',
  'app.activities',
  'app.canRunFollowers',
  'runs.live',
  'runs.history',
  ...each('runs.open runs.config runs.series runs.queuePairs runs.logNames probes.view', about('$passed')),
  ...each('analysis.timeline analysis.suggestRange', about('$passed')),
  ...each('analysis.verdict', about('$missed')),
  ...each('runs.series analysis.verdict', about('$crashedRun')),
  'runs.open {"id":"nothing"}',
  'runs.flows {"id":"$passed","patternId":0}',
  'runs.log {"id":"$passed","name":"local-1"}',
  'runs.problemLog {"id":"$failed","index":0}',
  'runs.compare {"ids":["$missed","$stopped"]}',
  `runs.prune {"untilMs":${Date.parse(future)},"campaigns":false,"dryRun":true}`,
  'analysis.range {"id":"$passed","startNs":1e9,"endNs":3e9}',
  'analysis.compare {"a":"$missed","b":"$linked"}',
  ...each('json textpb csv html', (format) => `runs.export {"id":"$missed","format":"${format}"}`),
  'runs.export {"id":"$missed","format":"csv","table":"seconds"}',
  ...each('campaigns.list campaigns.live campaigns.draft', String),
  ...each('$sizes $broken', (id) => about(id)('campaigns.open')),
  'campaigns.compare {"a":"$sizes","b":"$sizes"}',
  `campaigns.preview {${proposal},"onOwnHosts":false}`,
  ...each('json csv', (format) => `campaigns.export {"id":"$broken","format":"${format}"}`),
  'fabric.list',
  ...each('fabric.open', about('$check')),
  'fabric.export {"id":"$check","format":"csv"}',
  ...each('hosts.lists hosts.deployment hosts.questions experiments.library experiments.draft', String),
  'hosts.list {"name":"rack"}',
  'hosts.visit {"list":"lab"}',
  'hosts.preview {"source":{"text":"ops@gpu[02-03]"},"into":"rack"}',
  `experiments.analyse {"text":${text}}`,
  `experiments.edit {"text":${text},"edits":[{"path":["groupSize"],"value":3}]}`,
];
