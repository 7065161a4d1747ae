import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ProbeHub } from '../../../src-main/leader/probes/probe-hub.ts';
import { MOST_STRETCHES, ProbeChartBuilder } from '../../../src-shared/presentation/probe-charts.ts';
import { projectRoot } from '../../support/cli.ts';
import { place, probesIn } from './made-up-port.ts';

const probe = (rest: string, name = 'p', metric = 'cpu.busy') =>
  `probes { name: "${name}" metric: "${metric}" ${rest} }\n`;

describe('a probe file', () => {
  it.each([
    [probe('', 'p', 'cpu.bussy'), /^1:\d+: There is no metric 'cpu.bussy'. Did you mean 'cpu.busy'/],
    [probe('', '../x'), /needs a name/],
    [probe('') + probe(''), /^2:\d+: There is already a probe 'p'/],
    [probe('\nhosts: "3-1"'), /^2:\d+: The interval '3-1' runs backwards/],
    [probe('hosts: "0-4"'), /beyond the run's followers, 0 to 3/],
    [probe('hosts: "1-"'), /not an interval/],
    [probe('hosts: ""'), /names no host/],
    [probe('trigger { }'), /A trigger needs one of/],
    [probe('trigger { period { nanos: 1000 } }'), /from 50 ms/],
    [probe('trigger { phase: CONNECT }'), /between two readings/],
    [probe('trigger { on_produced: "cpus" }'), /There is no probe 'cpus'. Did you mean 'cpu'/],
    [probe('trigger { on_produced: "p" }'), /cycle: 'p' waits for 'p'/],
    [
      probe('trigger { on_produced: "q" }') + probe('trigger { on_forwarded: "p" }', 'q'),
      /'p' waits for 'q' waits for 'p'/,
    ],
    [probe('ewma_weight: 0'), /above 0 and at most 1/],
    [probe('filter { above: 5 below: 5 }'), /No value is both/],
    [probe('counter: RATE'), /not a counter/],
    ['group_size: 2', /experiment's config/],
  ])('is refused, with the place: %s', (text, message) => {
    expect(() => probesIn(text, { groupSize: 4 })).toThrow(message);
  });

  it('is read as the manual writes it', () => {
    const manual = readFileSync(join(projectRoot, 'docs', 'congestion.md'), 'utf8');
    expect(probesIn(/```textproto\n(.*?)```/s.exec(manual)[1]).map(({ counter }) => counter)).toEqual([
      'rate',
      null,
      'rise',
    ]);
  });
});

/** Followers 0 and 1 are two adapters of gpu1, and 2 and 3 share gpu2's one. */
function opened(text: string, aliases = ['gpu1/a', 'gpu1/b', 'gpu2/a', 'gpu2/a', 'gpu3/a']) {
  const events = [];
  const hub = new ProbeHub((event) => events.push(event));
  const followers = aliases.map((alias, id) => {
    const [host, device] = alias.split('/');
    return { id, alias, host, machineId: host, choice: { ...place, device } };
  });
  hub.open(followers, probesIn(text));
  return {
    hub,
    events,
    record: (name: string) => events.find((event) => event.probe?.name === name).probe,
    values: () => events.flatMap((event) => event.values ?? []),
    send: (id: number, second: number, value: number | null) =>
      hub.take(id, {
        throughNs: second * 1e9,
        readings: [
          {
            probe: 'p',
            occasion: second * 1e9,
            timeNs: second * 1e9,
            spanNs: 1e9,
            value,
            note: value === null ? 'absent' : undefined,
          },
        ],
      }),
  };
}

describe('the leader', () => {
  it('has each host and each port read once', () => {
    const { hub, record } = opened(probe('hosts: ["1,3", "gpu[3-3]"]'));
    const labels = (name: string) => record(name).sources.map(({ followerId, label }) => `${followerId} ${label}`);
    expect(labels('cpu')).toEqual(['0 gpu1', '2 gpu2', '4 gpu3']);
    expect(labels('sent')).toEqual(['0 gpu1/a', '1 gpu1/b', '2 gpu2', '4 gpu3']);
    expect(labels('p')).toEqual(['1 gpu1', '3 gpu2', '4 gpu3']);
    expect([0, 1, 2, 3, 4].map((id) => hub.ordersFor(id).watchesErrors)).toEqual([true, true, true, false, true]);
  });

  it("lets a host's probe trigger one on each of its ports, and warns of hosts that are not there", () => {
    const { hub, events } = opened(
      probe('hosts: "gpu1,gpu9"') + probe('trigger { on_produced: "p" }', 'q', 'link.sent'),
    );
    expect(hub.ordersFor(1).orders.find((order) => order.probe.name === 'p').reports).toBe(false);
    expect(events.flatMap(({ warning }) => warning?.message ?? [])).toEqual([
      "Probe 'p' names hosts that are not in this run: 'gpu9'.",
      "Probe 'q' waits for 'p', which does not run on gpu2, gpu3.",
    ]);
  });

  it.each([
    ['SUM', 40],
    ['MEAN', 20],
    ['MIN', 10],
    ['MAX', 30],
  ])('takes the %s once all have spoken, without the host that lacks the metric', (how, value) => {
    const { send, values } = opened(probe(`aggregation: ${how}`), ['a/x', 'b/x', 'c/x']);
    send(0, 1, 10);
    send(1, 1, null);
    expect(values()).toMatchObject([{ followerId: 1, value: null, note: 'absent' }]);
    send(2, 1, 30);
    expect(values()[1]).toEqual({ timeNs: 1e9, spanNs: 1e9, followerId: null, value, count: 2 });
  });

  it('does not wait for ever for a silent host, and marks the sums that lack it', () => {
    const { hub, send, values } = opened(probe('aggregation: SUM'), ['a/x', 'b/x']);
    for (let second = 1; second <= 12; second++) send(0, second, 5);
    expect(values()).toMatchObject([{ note: 'partial' }, { note: 'partial' }]);
    hub.close();
    expect(values()).toHaveLength(12);
  });

  it('refuses a change that cannot work, and changes nothing', () => {
    const { hub } = opened(probe('trigger { on_produced: "cpu" }'));
    const before = hub.running;
    hub.start(Date.now());
    expect(() => hub.remove('cpu')).toThrow("'cpu' triggers 'p'");
    expect(() => hub.add(probesIn(probe('')))).toThrow("has had a probe 'p'");
    expect(() => hub.add(probesIn(probe('', 'good') + probe('hosts: "nobody"', 'q')))).toThrow('not in this run');
    expect(() => hub.add(probesIn(probe('trigger { phase: TRAFFIC }', 'q')))).toThrow('already begun');
    expect(hub.running).toEqual(before);
  });

  it('charts 1,000 hosts over a long run in bounded room, and keeps the one bad moment', () => {
    const { record } = opened(
      'probes: []',
      Array.from({ length: 1000 }, (_, id) => `n${id}/x`),
    );
    const builder = new ProbeChartBuilder(record('cpu'));
    for (let second = 1; second <= 600; second++) {
      for (let followerId = 0; followerId < 1000; followerId += second === 333 ? 1 : 50)
        builder.add({ timeNs: second * 1e9, spanNs: 1e9, followerId, value: followerId === 777 ? 99 : 10 });
    }
    const { lines, notes } = builder.chart();
    expect(lines.map(({ name, points }) => [name, points.length <= MOST_STRETCHES])).toEqual([
      ['highest', true],
      ['lowest', true],
    ]);
    expect(lines[0].points).toContainEqual([332.5, 99]);
    expect(notes[0]).toBe('Highest: 99% on n777.');
  });
});
