// The same table for a quick check of hundreds of hosts. It has a file of its own, so that both run at once.
import { describe } from 'vitest';
import { fabrics, testTable } from '../model/fabric-table.ts';

describe.each(Object.keys(fabrics).filter((name) => fabrics[name].quick))('%s', (fabric) => testTable(fabric, 10));
