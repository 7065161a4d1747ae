import { describe, expect, test } from 'vitest';
import { changeText } from '../../../src-main/experiment/change-text.ts';
import { commentedConfig } from '../../../src-main/experiment/commented-config.ts';
import { editConfig } from '../../../src-main/experiment/edit-config.ts';
import { completed, experimentText } from '../../../src-main/experiment/experiment.ts';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { readMessage } from '../../../src-main/experiment/read-message.ts';

const text = `# Title
group_size: 2

traffic_patterns {
  explicit_traffic {
    flows { initiator: 0 target: 1 }  # there
    # And back.
    flows { initiator: 1 target: 0 }
  }
  closed_loop_max_outstanding: 8  # deep
  traffic_characteristics {
    op_ratio { op_code: RDMA_OP_WRITE }
    op_ratio { op_code: RDMA_OP_READ }
    size_distribution_params_in_bytes { mean: 4096 }  # a page
    experiment_time { seconds: 1 }
  }
}
`;
const at = (...path) => ['traffic_patterns', 0, ...path];
const stored = (source, overrides?) => experimentText(completed(readConfig(source, overrides).config));

describe('fields that are copied from another text', () => {
  test('come back word for word, displace their rivals, and leave later edits alone', () => {
    const edits = [
      { path: at('incast_traffic'), value: { sinks: [0] } },
      { path: at('traffic_characteristics', 'op_ratio', 1), value: null },
      { path: at('threads'), value: 2 },
    ];
    const changed = editConfig(text, [...edits, { path: ['group_size'], value: 3 }]);
    expect(changed).not.toContain('And back');
    const copy = {
      from: text,
      paths: [at('explicit_traffic'), at('traffic_characteristics', 'op_ratio'), at('threads')],
    };
    expect(changeText(changed, { edits: [], copies: [copy] }, 'Experiment')).toBe(text.replace('size: 2', 'size: 3'));
  });

  test('are left alone in an item that the other text lacks', () => {
    const longer = editConfig(text, [{ path: at('explicit_traffic', 'flows', 2), value: { target: 1 } }]);
    const copy = { from: text, paths: [at('explicit_traffic', 'flows', 2, 'target')] };
    expect(changeText(longer, { edits: [], copies: [copy] }, 'Experiment')).toBe(longer);
  });

  test.each(['base_file: "a"  trials: 2', '{"baseFile": "a", "trials": 2}'])('become the base of %s', (campaign) => {
    const changed = changeText(
      campaign,
      { edits: [], copies: [{ from: `base {\n${text}}`, paths: [['base']] }] },
      'Campaign',
    );
    expect(readMessage('Campaign', changed).message).toMatchObject({ trials: 2, base: readConfig(text).draft });
  });
});

test('a copied field goes back to the comment that it left behind', () => {
  const mix = at('traffic_characteristics', 'op_ratio');
  for (const op of ['WRITE', 'READ']) {
    const from = text.replace(`${op} }`, `${op} }  # mostly`);
    const changed = editConfig(from, [
      { path: at('open_loop_parameters'), value: { offered_load_gbps: 2 } },
      { path: mix, value: null },
    ]);
    const edits = [{ path: at('closed_loop_max_outstanding'), value: 16 }];
    expect(changeText(changed, { edits, copies: [{ from, paths: [edits[0].path, mix] }] }, 'Experiment')).toBe(from);
  }
});

test('a duplicate has the comments of its original', () => {
  const change = { duplicate: at(), edits: [] };
  expect(changeText(text, change, 'Experiment')).toBe(text + text.slice(text.indexOf('traffic_patterns')));
  expect(changeText('{"trafficPatterns": [{"threads": 2}, {}]}', change, 'Experiment')).toBe(
    '{"trafficPatterns": [{"threads": 2}, {}, {"threads": 2}]}',
  );
});

test.each([
  [['128', '256', '4096'], '"128",|# Small.|"256",|"4096"  # one page'],
  [['4096', '256'], '"4096",  # one page|# Small.|"256"'],
  [['4096'], '"4096"  # one page'],
  [['256', '8192'], '# Small.|"256",|"8192"  # one page'],
])("a list's comments follow their values into %j", (value, expected) => {
  const list = (lines) => `variants {\n  values: [\n    ${lines.replaceAll('|', '\n    ')}\n  ]\n}\n`;
  const edits = [{ path: ['variants', 0, 'values'], value }];
  expect(editConfig(list('# Small.|"256",|"4096"  # one page'), edits, 'Campaign')).toBe(list(expected));
});

describe("a run's config with its comments", () => {
  test('is the text itself, whatever its line ends', () => {
    expect(commentedConfig(stored(text), text.replaceAll('\n', '\r\n'))).toBe(text);
  });

  test('holds what flags changed', () => {
    const apply = ({ trafficPatterns: [pattern] }) => {
      pattern.trafficCharacteristics.sizeDistributionParamsInBytes.mean = 64;
      return undefined;
    };
    const ran = stored(text, { experimentTimeNs: 5e8, changes: [{ flag: '--set', fields: [], apply }] });
    expect(commentedConfig(ran, text)).toBe(text.replace('4096', '64').replace('seconds: 1', 'nanos: 500000000'));
  });

  test('is not offered from a text that cannot be read', () => {
    expect(commentedConfig(stored(text), 'group_size: {')).toBeUndefined();
  });
});
