// From the Run screen's short form to experiments, and to who will send to whom in them.

import type { TestPreview, TestRequest } from '../../../src-shared/api/sizes.ts';
import { sumOf } from '../../../src-shared/common/collections.ts';
import { isError } from '../../../src-shared/model/experiment/diagnostic.ts';
import { isSelection } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError, messageOf } from '../../../src-shared/model/problem.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import { isCollective } from '../../../src-shared/rdma/traffic/collectives.ts';
import { type Position, previewShape } from '../../../src-shared/rdma/traffic/shapes.ts';
import { create } from '../../../src-shared/wire/codec.ts';
import { shapeOfCollective } from '../../experiment/collective.ts';
import { planCollective } from '../../experiment/collective-test.ts';
import { completed, plannedNsOf } from '../../experiment/experiment.ts';
import { atUsualSize } from '../../experiment/group.ts';
import { limits } from '../../experiment/limits.ts';
import { planPerftest } from '../../experiment/perftest.ts';
import { readSizeList } from '../../experiment/size-list.ts';
import { withoutExcluded } from '../../hosts/absent-hosts.ts';
import { fabricSettingsFor, followerCountOf } from '../../hosts/follower-specs.ts';
import { onRailsByDefault } from '../../session/default-rails.ts';
import type { SizesRequest } from '../../studies/sizes/sizes-study.ts';
import { targetOf } from '../hosts/targets.ts';

const MOST_FLOWS_SHOWN = 1000;

type Test = Pick<SizesRequest, 'test' | 'name' | 'description' | 'sizes'>;

function planned({ test, shape, timeNs, memory, ...request }: TestRequest): {
  plan: Test;
  mistakes: TestPreview['mistakes'];
} {
  const mistakes: TestPreview['mistakes'] = {};
  let sizes: number[] | undefined;
  try {
    if (request.sizes.trim() !== '')
      sizes = readSizeList(request.sizes, isCollective(test) ? limits.collectiveBytes : undefined);
  } catch (error) {
    mistakes.sizes = messageOf(error);
  }
  const plan = isCollective(test)
    ? planCollective({ operation: test, sizes, timeNs, memory })
    : planPerftest({ test, sizes, shape, timeNs, memory });
  for (const { path, message } of plan.sizes.flatMap(({ issues }) => issues.filter(isError)))
    mistakes[path.includes('shape') ? 'shape' : path.includes('experiment_time') ? 'timeNs' : 'sizes'] ??= message;
  const experiments = plan.sizes.map(({ sizeBytes, config, issues }) => ({
    sizeBytes,
    experiment: completed(config),
    warnings: issues.map(({ message }) => ({ kind: 'input', code: 'bad-input', message }) as const),
  }));
  return { plan: { ...plan, sizes: experiments }, mistakes };
}

/** Throws the first mistake. */
export function testOf(request: TestRequest): Test {
  const { plan, mistakes } = planned(request);
  const [mistake] = Object.values(mistakes);
  if (mistake) throw inputError(mistake);
  return plan;
}

/** A host's adapters are known only once it has been inspected, and each rail has the same flows between hosts. */
function endsOf({ remote, fabric, exclude }: Target, localFollowers: number): { ends: Position[]; hasRails: boolean } {
  const hosts = withoutExcluded(remote?.hosts ?? [], exclude);
  const [only, second] = hosts;
  if (second) {
    const hasRails = hosts.some((host) => followerCountOf(host, fabric) !== 1);
    return { ends: hosts.map(({ name, group }) => ({ host: name, group })), hasRails };
  }
  const hasRails = isSelection((only ? fabricSettingsFor(only, fabric) : fabric).device);
  const length = (only && followerCountOf(only, fabric)) ?? localFollowers;
  const nameOf = (index: number): string => (only ? `${only.name}/${index}` : `local-${index}`);
  return { ends: Array.from({ length }, (_, index) => ({ host: nameOf(index) })), hasRails };
}

/** A collective uses every compute rail unless a device is named. */
export function placeFor({ test }: TestRequest, target: Target): Target {
  return isCollective(test) ? onRailsByDefault(target) : target;
}

export async function previewOf(request: TestRequest): Promise<TestPreview> {
  const { plan, mistakes } = planned(request);
  const { groupSize } = atUsualSize(plan.sizes[0]?.experiment ?? create('Experiment', {}));
  const { ends, hasRails } = endsOf(placeFor(request, await targetOf(request.target)), groupSize);
  if (ends.length < 2) mistakes.target = 'A test needs two hosts, or two followers on one.';
  const { shapedTraffic = create('ShapedTraffic', {}), collectiveTraffic } =
    plan.sizes[0]?.experiment.trafficPatterns[0] ?? {};
  const shaping = collectiveTraffic ? { ...shapeOfCollective(collectiveTraffic), bidirectional: false } : shapedTraffic;
  return {
    mistakes,
    description: plan.description,
    sizeCount: plan.sizes.length,
    plannedNs: sumOf(plan.sizes, ({ experiment }) => plannedNsOf(experiment)),
    ends: ends.map(({ host }) => host),
    shape: previewShape(shaping, ends, MOST_FLOWS_SHOWN),
    hasRails,
  };
}
