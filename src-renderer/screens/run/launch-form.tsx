// The short form: hosts, test, size and shape.

import { type ReactNode, useState } from 'react';
import type { TestPreview, TestRequest } from '../../../src-shared/api/sizes.ts';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { TCP_DEVICE } from '../../../src-shared/model/hosts/inventory.ts';
import { type Problem, problemsOf } from '../../../src-shared/model/problem.ts';
import { collectiveLabel } from '../../../src-shared/presentation/collective-facts.ts';
import { sizeText } from '../../../src-shared/presentation/size-table.ts';
import {
  collectiveNames,
  DEFAULT_COLLECTIVE_BYTES,
  isCollective,
} from '../../../src-shared/rdma/traffic/collectives.ts';
import type { ShapeName } from '../../../src-shared/rdma/traffic/shapes.ts';
import { memoryOptions } from '../../parts/experiment/memory-names.ts';
import { readWholeNs, time as timeNotation } from '../../parts/experiment/notations.ts';
import { TargetPicker } from '../../parts/hosts/target-picker.tsx';
import { watchRecord } from '../../parts/records/watch-record.ts';
import { call } from '../../platform/api.ts';
import type { ChosenExperiment } from '../../state/run-request.ts';
import {
  changeRunOptions,
  chooseTarget,
  type SetUp,
  startRun,
  useRunOptions,
  useSetUp,
} from '../../state/set-up-store.ts';
import { Button } from '../../ui/button.tsx';
import { type Option, Select, TextField } from '../../ui/fields.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Notice, ProblemList } from '../../ui/notice.tsx';
import { SearchFields, startSearch } from './search-fields.tsx';

const tests: Option<SetUp['test']>[] = [
  { value: 'bw', label: 'Bandwidth' },
  { value: 'lat', label: 'Latency' },
  ...collectiveNames.map((value) => ({ value, label: collectiveLabel(value) })),
  { value: 'experiment', label: 'A saved experiment' },
];

const usualSizes = { bw: '64K', lat: '2' };

const shapes: Option<ShapeName>[] = [
  { value: 'pairs', label: 'Pairs' },
  { value: 'ring', label: 'Ring' },
  { value: 'bisection', label: 'Bisection' },
  { value: 'all-to-all', label: 'All-to-all' },
  { value: 'incast', label: 'Incast, into the first host' },
];

export function testRequestOf(setUp: SetUp, test: TestRequest['test']): TestRequest {
  const { sizes, shape, memory, target, options } = setUp;
  return { test, sizes, shape, memory, target, timeNs: readWholeNs(options[test]?.time.trim() ?? '') || undefined };
}

interface FormProps {
  /** What runs if the test is a saved experiment. */
  experiment: (ChosenExperiment & { key: string }) | undefined;
  mistakes?: TestPreview['mistakes'];
}

export function LaunchForm({ experiment, mistakes = {} }: FormProps): ReactNode {
  const setUp = useSetUp();
  const { test, sizes, shape, memory, target } = setUp;
  const key = experiment?.key ?? test;
  const { time, tags, criteria, search } = useRunOptions(key);
  const [isStarting, setIsStarting] = useState(false);
  const [problems, setProblems] = useState<readonly Problem[]>([]);
  const timeNs = readWholeNs(time.trim());
  const timeError = time.trim() !== '' && !timeNs ? timeNotation.advice : mistakes.timeNs;
  const isRefused = timeError !== undefined || Object.keys(mistakes).length > 0;
  const isTcp = (target.fabric?.device ?? (target.kind === 'local' ? TCP_DEVICE : '')) === TCP_DEVICE;
  async function launch(): Promise<void> {
    const words = tags.split(',').flatMap((tag) => tag.trim() || []);
    if (test !== 'experiment')
      await watchRecord(await call('sizes.start', { ...testRequestOf(setUp, test), tags: words }));
    else if (experiment && search.isOn)
      await startSearch({ name: experiment.name, text: experiment.text, target, timeNs, tags: words }, search);
    else if (experiment)
      await startRun({ name: experiment.name, text: experiment.text, target, timeNs, tags: words, criteria });
  }
  function start(): void {
    if (isRefused || isStarting) return;
    setIsStarting(true);
    launch()
      .catch((error: unknown) => setProblems(problemsOf(error)))
      .finally(() => setIsStarting(false));
  }
  return (
    <Panel title="New run">
      <form
        className="stack launch"
        onSubmit={(event) => {
          event.preventDefault();
          start();
        }}
      >
        <TargetPicker value={target} onChange={chooseTarget} />
        {mistakes.target && <Notice tone="bad">{mistakes.target}</Notice>}
        <Select label="Test" options={tests} value={test} onChange={(next) => useSetUp.setState({ test: next })} />
        {test !== 'experiment' && (
          <>
            <TextField
              label="Size"
              placeholder={isCollective(test) ? sizeText(DEFAULT_COLLECTIVE_BYTES) : usualSizes[test]}
              hint="One, a list, or a range that doubles: 2..8M."
              error={mistakes.sizes}
              value={sizes}
              onChange={(next) => useSetUp.setState({ sizes: next })}
            />
            {!isCollective(test) && (
              <Select
                label="Shape"
                error={mistakes.shape}
                options={shapes}
                value={shape}
                onChange={(next) => useSetUp.setState({ shape: next })}
              />
            )}
            <Select
              label="Buffers"
              options={memoryOptions}
              value={memory}
              onChange={(next) => useSetUp.setState({ memory: next })}
            />
          </>
        )}
        <div className="launch-pair">
          <TextField
            label="Measured time"
            placeholder={test === 'experiment' ? 'As in the config' : '1 s'}
            hint={`Of each ${test === 'experiment' ? 'pattern' : 'size'}.`}
            error={timeError}
            value={time}
            onChange={(next) => changeRunOptions(key, { time: next })}
          />
          <TextField
            label="Tags"
            hint="With commas."
            value={tags}
            onChange={(next) => changeRunOptions(key, { tags: next })}
          />
        </div>
        {experiment && <SearchFields of={key} />}
        {criteria && !search.isOn && (
          <Notice actions={<Button onClick={() => changeRunOptions(key, { criteria: null })}>Drop</Button>}>
            Judged as before, by {listSome(criteria.thresholds)}
            {criteria.baseline && `, against ${criteria.baseline.id}`}.
          </Notice>
        )}
        <Button type="submit" variant="primary" icon="play" large aria-disabled={isStarting || isRefused}>
          {target.kind === 'local' ? 'Run on this computer' : 'Deploy and run'}
        </Button>
        <ProblemList problems={problems} />
        {isTcp && (
          <Notice tone="warning">
            <strong>tcp is not RDMA.</strong> It moves real bytes over sockets, and says nothing of an adapter.
          </Notice>
        )}
      </form>
    </Panel>
  );
}
