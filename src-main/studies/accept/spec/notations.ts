// A spec's values as engineers write them. Each reader gives undefined for any other text.
import { readGbps, readNumber, readPercentage, readTimeNs } from '../../../../src-shared/common/quantities.ts';
import { MOST_OVERSUBSCRIPTION } from '../../../../src-shared/model/fabric/check.ts';
import type { PcieLink } from '../../../../src-shared/model/hosts/inventory.ts';
import { PCIE_GENERATIONS } from '../../../../src-shared/rdma/choice/rates.ts';

export interface Notation<Value> {
  read: (text: string) => Value | undefined;
  /** Reads on from "needs". */
  needs: string;
}

function within(value: number | undefined, least: number, most: number): number | undefined {
  return value !== undefined && value >= least && value <= most ? value : undefined;
}

export const linkRate: Notation<number> = {
  needs: 'a rate from 1G to 3200G, such as 400G or 400 Gb/s',
  read: (text) => within(readGbps(text.replace(/(?:[Gg]|GbE)$/, 'Gb/s')), 1, 3200),
};

export const pcieLink: Notation<PcieLink> = {
  needs: 'a generation and a width, such as "Gen5 x16"',
  read(text) {
    const [, generation, speed, lanes] =
      /^(?:pcie\s*)?(?:(?:gen\s*)?(\d)(?:\.0)?|([\d.]+)\s*GT\/s)[\s,]*[x×]\s*(1|2|4|8|16|32)$/i.exec(text) ?? [];
    const gigatransfersPerSecond = generation ? PCIE_GENERATIONS[Number(generation) - 1] : Number(speed);
    return gigatransfersPerSecond && PCIE_GENERATIONS.includes(gigatransfersPerSecond)
      ? { gigatransfersPerSecond, lanes: Number(lanes) }
      : undefined;
  },
};

export function share(example: string): Notation<number> {
  return {
    needs: `a percentage from 1% to 99%, such as ${example}`,
    read: (text) => within(readPercentage(text), 0.01, 0.99),
  };
}

export const latency: Notation<number> = {
  needs: 'a time from 100ns to 1s, such as 4us',
  read: (text) => within(readTimeNs(text), 100, 1e9),
};

export const burnInLength: Notation<number> = {
  needs: 'a time from 1s to 30d, such as 8h or 30min',
  read: (text) => within(readTimeNs(text), 1e9, 30 * 86_400e9),
};

export const oversubscription: Notation<number> = {
  needs: `the hosts' bandwidth against the uplinks', from 1:1 to ${MOST_OVERSUBSCRIPTION}:1`,
  read(text) {
    const [down = '', up = '1', ...rest] = text.split(':');
    const ratio = (readNumber(down) ?? Number.NaN) / (readNumber(up) ?? Number.NaN);
    return rest.length > 0 ? undefined : within(Number(ratio.toPrecision(3)), 1, MOST_OVERSUBSCRIPTION);
  },
};

export const firmware: Notation<string> = {
  needs: 'a version, such as "28.39.1002", or the oldest that will do, such as ">=28.39.1002"',
  read: (text) => (/^(?:>=\s*\d+(?:\.\d+)*|\w[^<>=*,]*)$/.test(text) ? text.replace(/^>=\s*/, '>=') : undefined),
};

export const model: Notation<string> = {
  needs: 'a product or a board id, such as "ConnectX-7" or "MT_0000000838"',
  read: (text) => (/\w/.test(text) ? text : undefined),
};
