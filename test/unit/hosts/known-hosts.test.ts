import fc from 'fast-check';
import { expect, test } from 'vitest';
import { entriesFor, judgeKey, knownHostsLine, readKnownHosts } from '../../../src-main/hosts/ssh/known-hosts.ts';

const keyOf = (type: string, fill: number) =>
  Buffer.concat([Buffer.from([0, 0, 0, type.length]), Buffer.from(type), Buffer.alloc(36, fill)]);
const ours = keyOf('ssh-ed25519', 1);
const line = (names: string, key = ours) => knownHostsLine(names, key, false);
const verdict = (text: string, name = 'gpu1') => judgeKey(entriesFor(readKnownHosts(text, 'file'), name), ours).is;

test.each([
  ['one of several names', line('gpu0,GPU1,10.0.0.1'), 'known'],
  ['a wildcard', line('g?u*'), 'known'],
  ['a hashed name', knownHostsLine('gpu1', ours, true), 'known'],
  ['a new key after an old one', line('gpu1', keyOf('ssh-ed25519', 2)) + line('gpu1'), 'known'],
  ['tabs, a comment and CRLF', `junk\r\n  ${line('gpu1').trim().replaceAll(' ', '\t')} root@gpu1\r\n`, 'known'],
  ['another hashed name', knownHostsLine('gpu2', ours, true), 'unknown'],
  ['a negated name', line('gpu*,!gpu1'), 'unknown'],
  ['another port', line('[gpu1]:2222'), 'unknown'],
  ['a longer name', line('gpu10'), 'unknown'],
  ['a line that is commented out', `#${line('gpu0,gpu1')}`, 'unknown'],
  ['an authority', `@cert-authority ${line('*')}`, 'unknown'],
  ['a marker that we do not know', `@trusted ${line('gpu1')}`, 'unknown'],
  ['another key', line('gpu1', keyOf('ssh-ed25519', 2)), 'changed'],
  ['only a key of another type', line('gpu1', keyOf('ssh-rsa', 1)), 'changed'],
  ['a revocation after the entry', `${line('gpu1')}@revoked ${line('*')}`, 'revoked'],
])('%s', (_, text, expected) => expect(verdict(text)).toBe(expected));

test('no damage to other lines trusts a key, or hides its entry or its revocation', () => {
  const other = keyOf('ssh-ed25519', 2).toString('base64');
  const piece = fc.oneof(
    fc.constantFrom(
      'gpu1',
      '*',
      '*a*a*a*a*a*a*a*a*b',
      '!',
      ',',
      '|1|',
      '|',
      '@revoked',
      '@',
      'ssh-ed25519',
      other,
      'AAAA',
      '/////w==',
      ' ',
      ' ',
      '\n',
      '\r',
    ),
    fc.string({ unit: 'binary', maxLength: 3 }),
  );
  const property = fc.property(fc.array(piece, { maxLength: 30, size: 'max' }), (pieces) => {
    const junk = `${pieces.join('')}\n`;
    expect(verdict(junk)).toMatch(/unknown|changed/);
    expect(verdict(junk + line('gpu1') + junk)).toBe('known');
    expect(verdict(`${line('gpu1')}${junk}@revoked ${line('gpu1')}`)).toBe('revoked');
  });
  fc.assert(property, { seed: 4, numRuns: 3000 });
});
