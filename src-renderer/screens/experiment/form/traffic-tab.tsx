import type { ReactNode } from 'react';
import type { ConfigEdit, EditValue, FieldPath } from '../../../../src-shared/model/experiment/diagnostic.ts';
import {
  ArrivalTimeDistributionType as Arrivals,
  CompletionQueuePolicy,
  type Experiment,
  type TrafficPattern,
  Transport,
} from '../../../../src-shared/wire/generated/messages.ts';
import { bytes, gbps, time, wholeNumber } from '../../../parts/experiment/notations.ts';
import { patternTitle } from '../../../parts/experiment/overview/wording.ts';
import { Choice, Flag, Input, OneOf, Unwanted } from '../../../parts/form/controls.tsx';
import { Inside, OwnProblem, Section } from '../../../parts/form/structure.tsx';
import { useApply } from '../../../parts/form/values.ts';
import { choosePattern, experimentDraft, useExperiment, usePatternIndex } from '../../../state/experiment-store.ts';
import { Button } from '../../../ui/button.tsx';
import { Select } from '../../../ui/fields.tsx';
import { attempt } from '../../../ui/toasts.tsx';
import { FlowsSection, unwantedIn } from './flows-section.tsx';
import { FollowerSet } from './follower-set.tsx';
import { OperationsSection } from './operations-section.tsx';

const TRAFFIC = 'traffic_characteristics';
const RC = Transport.CONNECTION_TYPE_RC;

const newPattern: EditValue = {
  explicit_traffic: { flows: [{ initiator: 0, target: 1 }] },
  closed_loop_max_outstanding: 16,
  [TRAFFIC]: {
    op_ratio: [{ op_code: 'RDMA_OP_WRITE' }],
    size_distribution_params_in_bytes: { mean: 4096 },
    experiment_time: { seconds: 5 },
  },
};

const loops = {
  closed_loop_max_outstanding: { label: 'Closed loop', initial: 16 },
  outstanding_per_qp: { label: 'Closed loop, by queue pair', initial: 128 },
  open_loop_parameters: {
    label: 'Open loop',
    initial: { offered_load_gbps: 1, arrival_time_distribution_type: Arrivals.ARRIVAL_TIME_DISTRIBUTION_POISSON },
  },
};

const arrivals = {
  [Arrivals.ARRIVAL_TIME_DISTRIBUTION_UNIFORM]: 'Uniform',
  [Arrivals.ARRIVAL_TIME_DISTRIBUTION_POISSON]: 'Poisson',
  [Arrivals.ARRIVAL_TIME_DISTRIBUTION_FIXED]: 'Fixed',
};

const connections = {
  [Transport.CONNECTION_TYPE_RC]: 'Reliable (RC)',
  [Transport.CONNECTION_TYPE_UC]: 'Unreliable (UC)',
  [Transport.CONNECTION_TYPE_UD]: 'Datagrams (UD)',
};

const completionQueues = {
  [CompletionQueuePolicy.COMPLETION_QUEUE_POLICY_UNSPECIFIED]: 'Default (private)',
  [CompletionQueuePolicy.COMPLETION_QUEUE_POLICY_SHARED_CQ]: 'Shared',
  [CompletionQueuePolicy.COMPLETION_QUEUE_POLICY_PRIVATE_CQ]: 'Private',
};

function PatternForm({ pattern, groupSize }: { pattern: TrafficPattern; groupSize: number }): ReactNode {
  const { outstanding_per_qp } = loops;
  const isPlainCollective =
    pattern.collectiveTraffic && !pattern.openLoopParameters && pattern.closedLoopMaxOutstanding === undefined;
  return (
    <Unwanted value={unwantedIn(pattern)}>
      <OwnProblem />
      <FlowsSection pattern={pattern} groupSize={groupSize} />
      <Inside at={TRAFFIC}>
        <OwnProblem />
        {(!pattern.collectiveTraffic || Boolean(pattern.trafficCharacteristics?.opRatio.length)) && (
          <OperationsSection traffic={pattern.trafficCharacteristics} />
        )}
      </Inside>
      <Section title="Load">
        <OneOf
          label="Pace"
          members={isPlainCollective ? { outstanding_per_qp } : loops}
          none={
            (pattern.incastTraffic ??
            pattern.pingpongTraffic ??
            pattern.collectiveTraffic ??
            pattern.shapedTraffic?.pingPong)
              ? "The traffic's own"
              : undefined
          }
        />
        {pattern.closedLoopMaxOutstanding !== undefined && (
          <Input
            at="closed_loop_max_outstanding"
            label="Operations in flight"
            as={wholeNumber}
            unset="The device's depth"
          />
        )}
        {pattern.outstandingPerQp !== undefined && (
          <Input at="outstanding_per_qp" label="In flight on each queue pair" as={wholeNumber} />
        )}
        {pattern.openLoopParameters && (
          <Inside at="open_loop_parameters">
            <Input at="offered_load_gbps" label="Load of each initiator" as={gbps} unit="Gb/s" />
            <Choice at="arrival_time_distribution_type" label="Arrivals" labels={arrivals} />
          </Inside>
        )}
        <Input at={`${TRAFFIC}.batch_size`} label="Batch size" as={wholeNumber} unset="1" />
        <Flag at={`${TRAFFIC}.signal_only_last_op_in_batch`} label="Signal only the last operation of a batch" />
        <Input at={`${TRAFFIC}.signal_every`} label="Signal one operation in" as={wholeNumber} unset="1, or a batch" />
        <Input at="threads" label="Threads" as={wholeNumber} unset="1" />
      </Section>
      <Section title="Time">
        <Inside at={TRAFFIC}>
          <Input at="experiment_time" label="Measured time" as={time} />
          <Input at="buffer_time" label="Buffer before and after" as={time} unset="None" />
          <Input at="delay_time" label="Delay" as={time} unset="None" />
          <Input at="max_ops_to_initiate" label="Stop after operations" as={wholeNumber} unset="No limit" />
        </Inside>
      </Section>
      <Section title="Queue pairs" folded>
        {(!pattern.collectiveTraffic || (pattern.connectionType || RC) !== RC) && (
          <Choice<Transport> at="connection_type" label="Connection" labels={connections} unset={RC} />
        )}
        <Choice at="completion_queue_policy" label="Completion queues" labels={completionQueues} />
        <Flag at="shared_receive_queue" label="Shared receive queue (SRQ)" />
        <Input at="override_queue_depth" label="Send queue depth" as={wholeNumber} unset="From the load" />
        <Inside at={TRAFFIC}>
          <Input at="num_prepost_receive_ops" label="Extra receives" as={wholeNumber} unset="None" />
          <Input at="inline_threshold" label="Inline up to" as={bytes} unset="Never" />
          <Input at="traffic_class" label="Traffic class" as={wholeNumber} unset="0" />
          <Input at="first_flow_label" label="First flow label" as={wholeNumber} unset="From QP numbers" />
          <Input at="timeout" label="Timeout code" as={wholeNumber} unset="14" />
          <Input at="min_rnr_timer" label="RNR timer code" as={wholeNumber} unset="12" />
        </Inside>
      </Section>
      <Section title="Checks and recording" folded>
        <Flag at="validate_op_buffers" label="Compare every byte transferred" />
        <Flag at="populate_op_buffers" label="Write fresh data before each operation" />
        <Input at={`${TRAFFIC}.time_every`} label="Time one completion in" as={wholeNumber} unset="The traffic's own" />
        <Inside at="metrics_collection">
          <Flag at="enable_per_second_stats" label="Keep each second's figures in the report" />
          <Flag at="enable_tracing" label="Trace a stretch of operations" />
          <Flag at="bypass_tdigest_buffering" label="Bypass t-digest buffering" onlyIfSet />
          <Input
            at="tracing_warmup_iterations"
            label="Trace after operations"
            as={wholeNumber}
            unset="0"
            onlyIfSet={!pattern.metricsCollection?.enableTracing}
          />
        </Inside>
        <Input
          at={`${TRAFFIC}.required_completions_for_success`}
          label="Completions needed to pass"
          as={wholeNumber}
          unset="Any number"
        />
      </Section>
      <Section title="Id and participants" folded>
        <Input at="global_traffic_id" label="Pattern id" as={wholeNumber} unset="The lowest unused" />
        <FollowerSet at="participants" label="Participants" />
      </Section>
    </Unwanted>
  );
}

export function TrafficTab({ values: { trafficPatterns: patterns, groupSize } }: { values: Experiment }): ReactNode {
  const index = usePatternIndex();
  const labels = useExperiment((state) => state.readable?.patternLabels) ?? [];
  const apply = useApply();
  const pattern = patterns[index];
  const next = ['traffic_patterns', patterns.length];
  const append = (edit: ConfigEdit, duplicate?: FieldPath): void =>
    attempt(() => experimentDraft.edit([edit], duplicate).then(() => choosePattern(patterns.length)));
  const add = (): void => append({ path: next, value: newPattern });
  const copy = (): void => append({ path: [...next, 'global_traffic_id'], value: null }, ['traffic_patterns', index]);
  const options = labels.map(({ id, trafficType }, at) => {
    const { collectiveTraffic: collective, shapedTraffic } = patterns[at] ?? {};
    const title = patternTitle({ trafficType, collective, isShaped: Boolean(shapedTraffic) });
    return { value: String(at), label: `Pattern ${id}: ${title}` };
  });
  return (
    <>
      <div className="row pattern-bar">
        <div className="grow">
          {pattern ? (
            <Select
              label="Pattern"
              hideLabel
              value={String(index)}
              options={options}
              onChange={(at) => choosePattern(Number(at))}
            />
          ) : (
            'There is no traffic yet.'
          )}
        </div>
        <Button variant="quiet" icon="add" label="Add a pattern" onClick={add} />
        <Button variant="quiet" icon="copy" label="Duplicate this pattern" disabled={!pattern} onClick={copy} />
        <Button
          variant="quiet"
          icon="trash"
          label="Remove this pattern"
          disabled={!pattern}
          onClick={() => apply({ path: ['traffic_patterns', index], value: null })}
        />
      </div>
      <div className="form-scroll">
        {pattern && (
          <Inside key={index} at={['traffic_patterns', index]}>
            <PatternForm pattern={pattern} groupSize={groupSize} />
          </Inside>
        )}
      </div>
    </>
  );
}
