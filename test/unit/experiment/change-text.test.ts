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
    expect(changeText(changed, { edits: [], copy }, 'Experiment')).toBe(text.replace('size: 2', 'size: 3'));
  });

  test('are left alone in an item that the other text lacks', () => {
    const longer = editConfig(text, [{ path: at('explicit_traffic', 'flows', 2), value: { target: 1 } }]);
    const copy = { from: text, paths: [at('explicit_traffic', 'flows', 2, 'target')] };
    expect(changeText(longer, { edits: [], copy }, 'Experiment')).toBe(longer);
  });

  test.each(['base_file: "a"  trials: 2', '{"baseFile": "a", "trials": 2}'])('become the base of %s', (campaign) => {
    const changed = changeText(
      campaign,
      { edits: [], copy: { from: `base {\n${text}}`, paths: [['base']] } },
      'Campaign',
    );
    expect(readMessage('Campaign', changed).message).toMatchObject({ trials: 2, base: readConfig(text).draft });
  });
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
