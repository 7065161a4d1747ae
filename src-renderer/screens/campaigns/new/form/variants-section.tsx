import type { ReactNode } from 'react';
import type { EditValue } from '../../../../../src-shared/model/experiment/diagnostic.ts';
import type { Variant } from '../../../../../src-shared/wire/generated/messages.ts';
import { nameList, words } from '../../../../parts/experiment/notations.ts';
import { Input, Picker } from '../../../../parts/form/controls.tsx';
import { Inside, List, OwnProblem, Section } from '../../../../parts/form/structure.tsx';
import { useApply, usePath } from '../../../../parts/form/values.ts';
import { Button } from '../../../../ui/button.tsx';
import { valueNotation, valuesNotation } from './variant-values.ts';

/** What is varied most, each with a name for plots and some values to begin with. */
const usual: [label: string, field: string, name: string, values: string][] = [
  ['Message size', 'size_distribution_params_in_bytes.mean', 'size', '256, 4K, 64K'],
  ['Operation', 'op_code', 'operation', 'write, read'],
  ['Operations in flight', 'closed_loop_max_outstanding', 'depth', '16, 64, 256'],
  ['In flight on each queue pair', 'outstanding_per_qp', 'qp_depth', '16, 64, 256'],
  ['Queue pairs for each flow', 'shaped_traffic.qps_per_flow', 'qps', '1, 4, 16'],
  ["An open loop's load, in Gb/s", 'offered_load_gbps', 'load', '1, 10, 50'],
  ['Batch size', 'batch_size', 'batch', '1, 8'],
  ['Threads', 'threads', 'threads', '1, 2'],
  ['Sources in an incast', 'degree', 'degree', '1, 2, 4'],
  ["A collective's size", 'size_bytes', 'array_size', '1M, 32M'],
  ["A collective's queue pairs", 'collective_traffic.qps_per_flow', 'rank_qps', '1, 2, 4'],
  ['Followers', 'group_size', 'followers', '2, 4'],
  ['Traffic class', 'traffic_class', 'traffic_class', '0, 106'],
  ['Measured time', 'experiment_time', 'time', '1 s, 5 s'],
];
const VALUES_HELP =
  'With commas between them. Sizes, times and rates may have units, and a range such as 1K..8M doubles.';
const OTHER = 'other';

function variantOf([, field, name, values]: (typeof usual)[number]): Record<string, EditValue> {
  return { name, field: [field], values: valuesNotation(field).read(values) ?? [] };
}

function VariantForm({ variant: { field, choices, values }, title }: { variant: Variant; title: string }): ReactNode {
  const path = usePath();
  const apply = useApply();
  const [first = ''] = field;
  const actual = field.length === 1 && usual.some(([, known]) => known === first) ? first : OTHER;
  const becomes = (variant: Record<string, EditValue>) =>
    ['name', 'field', 'values', 'choices'].map((name) => ({ path: [...path, name], value: variant[name] ?? null }));
  const alternatives = [
    ...usual.map((one) => ({ value: one[1], label: one[0], edits: becomes(variantOf(one)) })),
    { value: OTHER, label: 'Another field', edits: becomes({}) },
  ];
  return (
    <div className="wide form-grid variant" role="group" aria-label={title}>
      <div className="wide variant-head">
        <Picker path={[...path, 'field']} label="Varies" {...{ actual, alternatives }} />
        <Input at="name" label="Called" as={words} unset={first.split('.').at(-1) ?? ''} />
        <Button variant="quiet" icon="close" label={`Remove ${title}`} onClick={() => apply({ path, value: null })} />
      </div>
      {actual === OTHER && <Input at="field" label="Fields" as={nameList} unset="Such as inline_threshold" wide />}
      {(choices.length === 0 || values.length > 0) && (
        <Input
          at="values"
          label="Values"
          as={valuesNotation(first)}
          help={VALUES_HELP}
          unset="Separated by commas"
          wide
        />
      )}
      {choices.length > 0 && (
        <List at="choices" noun="choice" columns={{ Value: 1, Called: 1 }} initial={{ value: '' }}>
          <Input at="value" label="Value" as={valueNotation(first)} />
          <Input at="name" label="Called" as={words} unset="By its value" />
        </List>
      )}
      <OwnProblem />
    </div>
  );
}

export function VariantsSection({ variants }: { variants: readonly Variant[] }): ReactNode {
  const apply = useApply();
  const unused = usual.find(([, field]) => !variants.some((variant) => variant.field.includes(field)));
  const add = (): void => apply({ path: ['variants', variants.length], value: unused ? variantOf(unused) : {} });
  return (
    <Section title="What varies">
      {variants.map((variant, index) => (
        <Inside key={index} at={['variants', index]}>
          <VariantForm variant={variant} title={`variant ${index + 1}`} />
        </Inside>
      ))}
      <div className="wide form-rows">
        <div className="row">
          <Button variant="quiet" icon="add" onClick={add}>
            Add variant
          </Button>
        </div>
      </div>
    </Section>
  );
}
