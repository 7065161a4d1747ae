import { expect, it } from 'vitest';
import { table, wrap } from '../../../src-main/shells/cli/views/terminal-text.ts';

it('lines up wide characters and absent figures, and drops a column with nothing in it', () => {
  const columns = [{ title: 'host' }, { title: 'unused' }, { title: 'rate', align: 'right' }];
  const rows = [
    ['東京01', null, '5'],
    ['a\nb', null, null],
  ];
  expect(table(columns, rows, (_style, text) => text)).toEqual(['host    rate', '東京01     5', 'a b        -']);
});

it('leaves out as few spare columns as lets a table fit', () => {
  const columns = [{ title: 'id' }, { title: 'tags', spare: 2 }, { title: 'when', spare: 1 }];
  const heading = (room) => table(columns, [['1', 'a', 'b']], (_style, text) => text, room)[0];
  expect([14, 13, 7, 1].map(heading)).toEqual(['id  tags  when', 'id  tags', 'id', 'id']);
});

it('breaks lines at spaces only', () => {
  expect(wrap('one two /a/very/long/path x', 7)).toEqual(['one two', '/a/very/long/path', 'x']);
});
