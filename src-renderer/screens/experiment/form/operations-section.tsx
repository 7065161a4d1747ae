import type { ReactNode } from 'react';
import type { ConfigEdit, EditValue, FieldPath } from '../../../../src-shared/model/experiment/diagnostic.ts';
import { operationNames } from '../../../../src-shared/rdma/traffic/operations.ts';
import { ATOMIC_BYTES, isAtomic } from '../../../../src-shared/rdma/traffic/traits.ts';
import {
  type Characteristics,
  Opcode,
  type OperationRatio,
  MessageSizeDistributionType as Sizing,
} from '../../../../src-shared/wire/generated/messages.ts';
import { bytes, decimal, followers } from '../../../parts/experiment/notations.ts';
import { Choice, Input } from '../../../parts/form/controls.tsx';
import { List, Section } from '../../../parts/form/structure.tsx';
import { usePath } from '../../../parts/form/values.ts';
import type { Aside } from '../../../state/drafts/model.ts';

const { MESSAGE_SIZE_DISTRIBUTION_FIXED: FIXED, MESSAGE_SIZE_DISTRIBUTION_BY_OPS: BY_OPS } = Sizing;
const { [Opcode.RDMA_OP_UNKNOWN]: _unknown, ...operations } = operationNames;
const USUAL_BYTES = 4096;

/** In a mix with no weights each operation has 1. The first weight to be given writes the others out, or they would be 0. */
function DefaultWeight({ operations: count }: { operations: number }): ReactNode {
  const own = usePath();
  const edits = (value: EditValue | null): ConfigEdit[] =>
    Array.from({ length: value === null ? 0 : count }, (_, index) => ({
      path: [...own.slice(0, -1), index, 'ratio'],
      value: index === own.at(-1) ? value : 1,
    }));
  return (
    <Input at="ratio" label="Weight" as={decimal} unset="1" override={count > 1 ? { value: 0, edits } : undefined} />
  );
}

interface OperationProps {
  mix: readonly OperationRatio[];
  isByOps: boolean;
  sizeBytes: number;
}

/** An atomic has one size, so choosing one sets that. In a mix, the other operations keep theirs. */
function Operation({ mix, isByOps, sizeBytes }: OperationProps): ReactNode {
  const own = usePath();
  const at = (...steps: FieldPath): FieldPath => [...own.slice(0, -2), ...steps];
  function aside(op: Opcode): Aside | undefined {
    if (!isAtomic(op)) return undefined;
    const isShared = !isByOps && (mix.length === 1 || sizeBytes === ATOMIC_BYTES);
    const path = isShared ? at('size_distribution_params_in_bytes', 'mean') : [...own, 'op_size'];
    const toOwnSizes = [
      { path: at('message_size_distribution_type'), value: BY_OPS },
      { path: at('size_distribution_params_in_bytes'), value: null },
      ...mix.map((_, index) => ({ path: at('op_ratio', index, 'op_size'), value: sizeBytes })),
    ];
    const ownBytes = (isByOps && mix[Number(own.at(-1))]?.opSize) || sizeBytes;
    return {
      edits: [...(isShared || isByOps ? [] : toOwnSizes), { path, value: ATOMIC_BYTES }],
      back: { edits: [{ path, value: ownBytes }] },
    };
  }
  return <Choice<Opcode> at="op_code" label="Operation" labels={operations} aside={aside} />;
}

/** Goes within traffic_characteristics. */
export function OperationsSection({ traffic }: { traffic: Characteristics | null }): ReactNode {
  const path = usePath();
  const mix = traffic?.opRatio ?? [];
  const isByOps = traffic?.messageSizeDistributionType === BY_OPS;
  const showsSizes = isByOps || mix.some(({ opSize }) => opSize);
  const isWeighted = mix.some(({ ratio }) => ratio);
  const showsShares = mix.some(({ expectedOfferedLoadRatio }) => expectedOfferedLoadRatio);
  const sizeBytes = (isByOps ? mix[0]?.opSize : traffic?.sizeDistributionParamsInBytes?.mean) || USUAL_BYTES;

  // The size moves to where the new choice looks for it.
  const moveSizes = (sizing: Sizing): ConfigEdit[] => [
    { path: [...path, 'size_distribution_params_in_bytes'], value: sizing === FIXED ? { mean: sizeBytes } : null },
    ...mix.map(({ opSize }, index) => ({
      path: [...path, 'op_ratio', index, 'op_size'],
      value: sizing === FIXED ? null : opSize || sizeBytes,
    })),
  ];
  const unused = [Opcode.RDMA_OP_WRITE, Opcode.RDMA_OP_READ, Opcode.RDMA_OP_SEND_RECEIVE].find(
    (op) => !mix.some(({ opCode }) => opCode === op),
  );
  return (
    <Section title="Operations">
      <List
        at="op_ratio"
        noun="operation"
        columns={{
          Operation: 1.65,
          Weight: 0.8,
          ...(showsSizes && { Size: 1.15 }),
          'Posted by': 1,
          ...(showsShares && { Share: 1 }),
        }}
        initial={{
          op_code: unused ?? Opcode.RDMA_OP_WRITE,
          ratio: isWeighted ? 1 : undefined,
          op_size: isByOps ? USUAL_BYTES : undefined,
        }}
      >
        <Operation mix={mix} isByOps={isByOps} sizeBytes={sizeBytes} />
        {isWeighted ? <Input at="ratio" label="Weight" as={decimal} /> : <DefaultWeight operations={mix.length} />}
        {showsSizes && <Input at="op_size" label="Size" as={bytes} />}
        <Input at="initiators" label="Posted by" as={followers} unset="All" />
        {showsShares && <Input at="expected_offered_load_ratio" label="Share of the bytes" as={decimal} />}
      </List>
      <Choice<Sizing>
        at="message_size_distribution_type"
        label="Sizes"
        labels={{ [FIXED]: 'One for all', [BY_OPS]: 'By operation' }}
        unset={showsSizes && !traffic?.sizeDistributionParamsInBytes ? undefined : FIXED}
        also={moveSizes}
      />
      <Input at="size_distribution_params_in_bytes.mean" label="Message size" as={bytes} onlyIfSet={isByOps} />
      <Input at="size_distribution_params_in_bytes.min" label="Smallest size" as={bytes} onlyIfSet />
      <Input at="size_distribution_params_in_bytes.max" label="Largest size" as={bytes} onlyIfSet />
    </Section>
  );
}
