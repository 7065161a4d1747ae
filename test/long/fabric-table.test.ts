// The fabric check on the model, with 2% noise: how often it names exactly what was planted.
import { describe } from 'vitest';
import { fabrics, testTable } from '../model/fabric-table.ts';

describe.each(Object.keys(fabrics).filter((name) => !fabrics[name].quick))('%s', (fabric) => testTable(fabric, 100));
