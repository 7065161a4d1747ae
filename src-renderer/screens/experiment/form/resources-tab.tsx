import type { ReactNode } from 'react';
import type { ConfigEdit } from '../../../../src-shared/model/experiment/diagnostic.ts';
import {
  ThreadAffinityType as Affinity,
  type Experiment,
  PdAllocationPolicy,
  QpMrMapping,
} from '../../../../src-shared/wire/generated/messages.ts';
import { wholeNumber } from '../../../parts/experiment/notations.ts';
import { Choice, Input } from '../../../parts/form/controls.tsx';
import { Inside, List, Rows, Section } from '../../../parts/form/structure.tsx';
import { lowestUnused } from '../../../parts/form/values.ts';
import { MemoryKinds } from './memory-kinds.tsx';

const RANGES = 'thread_affinity_param';
const CORES = 'explicit_thread_affinity_param';
const MEMORY = 'memory_resource_policy';
const BOUNDS = ['follower_id_to_cpu_min', 'follower_id_to_cpu_max'] as const;
const { THREAD_AFFINITY_PER_FOLLOWER_AND_TRAFFIC_PATTERN: BY_RANGE, THREAD_AFFINITY_EXPLICIT: BY_CORE } = Affinity;

const affinities: Record<Affinity, string> = {
  [Affinity.THREAD_AFFINITY_TYPE_NONE]: 'None: any core near the adapter',
  [Affinity.THREAD_AFFINITY_PER_TRAFFIC_PATTERN]: 'A core for each pattern',
  [Affinity.THREAD_AFFINITY_PER_TRAFFIC_PATTERN_STRICT]: 'A core for each pattern, or fail',
  [Affinity.THREAD_AFFINITY_TRAFFIC_PATTERN_SEPARATE]: 'Separate cores to poll and post',
  [Affinity.THREAD_AFFINITY_TRAFFIC_PATTERN_SEPARATE_STRICT]: 'Separate cores to poll and post, or fail',
  [BY_RANGE]: 'A range of cores for each follower',
  [BY_CORE]: 'A listed core for each thread',
};

const domains: Record<PdAllocationPolicy, string> = {
  [PdAllocationPolicy.PD_ALLOCATION_POLICY_UNKNOWN]: 'Default (one for each queue pair)',
  [PdAllocationPolicy.PD_PER_QP]: 'One for each queue pair',
  [PdAllocationPolicy.PD_PER_TRAFFIC_PATTERN]: 'One for each pattern',
  [PdAllocationPolicy.PD_PER_FOLLOWER]: 'One for the follower',
};

const regions: Record<QpMrMapping, string> = {
  [QpMrMapping.QP_MR_MAPPING_UNKNOWN]: 'Default',
  [QpMrMapping.QP_HAS_DEDICATED_MRS]: "Each queue pair's own",
  [QpMrMapping.QP_USES_MRS_IN_PD]: 'Shared in a domain',
};

function CoreRanges({ values }: { values: Experiment }): ReactNode {
  const { followerIdToCpuMin: firsts = {}, followerIdToCpuMax: ends = {} } = values.threadAffinityParam ?? {};
  const ids = Object.keys({ ...firsts, ...ends });
  const set = (id: string, bounds: (number | undefined)[]): ConfigEdit[] =>
    BOUNDS.map((map, at) => ({ path: [RANGES, map, id], value: bounds[at] ?? null }));
  const move = (from: string, to: string): ConfigEdit[] | string =>
    ids.includes(to)
      ? `Follower ${to} has a range already.`
      : [...set(to, [firsts[from], ends[from]]), ...set(from, [])];
  return (
    <Rows
      path={[RANGES]}
      noun="range"
      columns={{ Follower: 1, 'First core': 1, 'One past the last': 1 }}
      keys={ids}
      add={set(String(lowestUnused(ids.map(Number))), [0, 1])}
      remove={(id) => set(id, [])}
    >
      {(id) => (
        <Inside at={RANGES}>
          <Input
            at={[BOUNDS[0], id]}
            label="Follower"
            as={wholeNumber}
            override={{ value: Number(id), edits: (to) => move(id, String(Number(to))) }}
          />
          <Input at={[BOUNDS[0], id]} label="First core" as={wholeNumber} />
          <Input at={[BOUNDS[1], id]} label="One past the last core" as={wholeNumber} />
        </Inside>
      )}
    </Rows>
  );
}

export function ResourcesTab({ values }: { values: Experiment }): ReactNode {
  const { threadAffinityType: affinity, explicitThreadAffinityParam: cores } = values;
  const { qpMrMapping, numMrsPerQp, numMrsPerPd } = values.memoryResourcePolicy ?? {};
  const isShared = qpMrMapping === QpMrMapping.QP_USES_MRS_IN_PD || (!qpMrMapping && numMrsPerPd !== undefined);
  const dropUnused = (chosen: Affinity): ConfigEdit[] => [
    ...(chosen === BY_RANGE ? [] : [{ path: [RANGES], value: null }]),
    ...(chosen === BY_CORE ? [] : [{ path: [CORES], value: null }]),
  ];
  const moveCount = (chosen: QpMrMapping): ConfigEdit[] => {
    const name = chosen === QpMrMapping.QP_USES_MRS_IN_PD ? 'num_mrs_per_pd' : 'num_mrs_per_qp';
    return [{ path: [MEMORY, name], value: numMrsPerQp ?? numMrsPerPd ?? 1 }];
  };
  const listed = cores?.explicitThreadAffinityConfigs ?? [];
  return (
    <div className="form-scroll">
      <Section title="Cores">
        <Choice at="thread_affinity_type" label="Pinning" labels={affinities} also={dropUnused} wide />
        {(affinity === BY_RANGE || values.threadAffinityParam) && <CoreRanges values={values} />}
        {(affinity === BY_CORE || cores) && (
          <List
            at={`${CORES}.explicit_thread_affinity_configs`}
            noun="thread"
            columns={{ Follower: 1, Pattern: 1, Core: 1 }}
            initial={{
              follower_id: lowestUnused(listed.map(({ followerId }) => followerId)),
              traffic_pattern_id: values.trafficPatterns[0]?.globalTrafficId ?? 0,
              cpu_core_id: 0,
            }}
          >
            <Input at="follower_id" label="Follower" as={wholeNumber} />
            <Input at="traffic_pattern_id" label="Pattern" as={wholeNumber} />
            <Input at="cpu_core_id" label="Core" as={wholeNumber} />
          </List>
        )}
      </Section>
      <Section title="Memory">
        <MemoryKinds memory={values.memory} />
        <Inside at={MEMORY}>
          <Choice at="pd_allocation_policy" label="Protection domains" labels={domains} wide />
          <Choice at="qp_mr_mapping" label="Memory regions" labels={regions} also={moveCount} />
          <Input at="num_mrs_per_qp" label="Regions a queue pair" as={wholeNumber} unset="1" onlyIfSet={isShared} />
          <Input at="num_mrs_per_pd" label="Regions a domain" as={wholeNumber} unset="1" onlyIfSet={!isShared} />
        </Inside>
      </Section>
    </div>
  );
}
