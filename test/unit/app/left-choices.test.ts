import { expect, test } from 'vitest';
import { changeText } from '../../../src-main/experiment/change-text.ts';
import {
  afterEdits,
  afterSwitch,
  type LeftChoice,
  requestFor,
} from '../../../src-renderer/state/drafts/left-choices.ts';

const pattern = (name: string) => `traffic_patterns {
  explicit_traffic {
    flows { initiator: 0 target: 1 }  # ${name}
  }
  closed_loop_max_outstanding: 8  # in flight
  traffic_characteristics {
    op_ratio { op_code: RDMA_OP_READ }
    size_distribution_params_in_bytes { mean: 2048 }
  }
}
`;
const at = (...path) => ['traffic_patterns', 0, ...path];

function formOf(text: string) {
  let left: LeftChoice[] = [];
  return {
    text: () => text,
    edit(path, value) {
      text = changeText(text, { edits: [{ path, value }] }, 'Experiment');
      left = afterEdits(left, [{ path, value }]);
    },
    choose(control, from, to, edit, aside?) {
      const choice = { control: JSON.stringify(control), from, to, change: { edits: [edit] }, aside };
      const request = requestFor(left, choice, text);
      const after = changeText(request.text, request, 'Experiment');
      [left, text] = [afterSwitch(left, choice, text, after), after];
    },
    kind(index, from, to, aside?) {
      const base = ['traffic_patterns', index];
      this.choose([...base, 'Kind'], from, to, { path: [...base, `${to}_traffic`], value: {} }, aside);
    },
  };
}

test.each([0, 1, 2])('the other items keep their own choices when item %i is removed', (removed) => {
  const patterns = ['first', 'second', 'third'].map(pattern);
  const form = formOf(patterns.join(''));
  for (const index of [0, 1, 2]) form.kind(index, 'explicit', 'incast');
  form.edit(['traffic_patterns', removed], null);
  for (const index of [0, 1]) form.kind(index, 'incast', 'explicit');
  expect(form.text()).toBe(patterns.toSpliced(removed, 1).join(''));
});

test.each(['closed_loop_max_outstanding', 'outstanding_per_qp'])('%s outlasts a collective', (pace) => {
  const text = pattern('flow').replace('closed_loop_max_outstanding', pace).replace('  # in flight', '');
  const form = formOf(text);
  const path = at('closed_loop_max_outstanding');
  form.kind(0, 'explicit', 'incast');
  form.edit(at(pace), 32);
  form.kind(0, 'incast', 'collective', { edits: [{ path, value: null }], back: { paths: [path] } });
  form.kind(0, 'collective', 'shaped', { edits: [{ path, value: 16 }] });
  expect(form.text()).toContain(`${pace}: 32`);
  form.kind(0, 'shaped', 'explicit');
  expect(form.text()).toContain(`${pace}: 32`);
  expect(form.text()).toContain('# flow');
});

test('the latest size comes back after any number of atomics', () => {
  const form = formOf(pattern('flow'));
  const op = at('traffic_characteristics', 'op_ratio', 0, 'op_code');
  const path = at('traffic_characteristics', 'size_distribution_params_in_bytes', 'mean');
  const atomic = (value) => ({ edits: [{ path, value: 8 }], back: { edits: [{ path, value }] } });
  const choose = (from, to, aside?) => form.choose(op, from, to, { path: op, value: `RDMA_OP_${to}` }, aside);
  choose('READ', 'WRITE');
  form.edit(path, 65536);
  choose('WRITE', 'FETCH_ADD', atomic(65536));
  choose('FETCH_ADD', 'COMPARE_SWAP', atomic(8));
  expect(form.text()).toContain('mean: 8 ');
  choose('COMPARE_SWAP', 'READ');
  expect(form.text()).toBe(pattern('flow').replace('2048', '65536'));
});
