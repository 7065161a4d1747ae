// Serial numbers, from each adapter's vital product data. The firmware serves that four bytes at a time, so it is read
// only when it is asked for.
import type { HostFiles } from './host-files.ts';

const READ_ONLY_FIELDS = 0x90;
const LARGE_RESOURCE = 0x80;

/** The data is a list of resources, each with a tag and a length. Its fields have two letters and a length. */
export function serialNumberIn(vpd: Buffer): string | undefined {
  for (let at = 0; at + 3 <= vpd.length && vpd.readUInt8(at) >= LARGE_RESOURCE; at += 3 + vpd.readUInt16LE(at + 1)) {
    if (vpd.readUInt8(at) !== READ_ONLY_FIELDS) continue;
    const fields = vpd.subarray(at + 3, at + 3 + vpd.readUInt16LE(at + 1));
    for (let field = 0; field + 3 <= fields.length; field += 3 + fields.readUInt8(field + 2)) {
      const end = field + 3 + fields.readUInt8(field + 2);
      if (fields.toString('latin1', field, field + 2) !== 'SN' || end > fields.length) continue;
      return (
        fields
          .toString('latin1', field + 3, end)
          .replace(/[^ -~]/g, '')
          .trim() || undefined
      );
    }
  }
  return undefined;
}

export async function readSerialNumber(files: HostFiles, adapter: string): Promise<string | undefined> {
  const vpd = await files.bytes(`/sys/class/infiniband/${adapter}/device/vpd`);
  return vpd && serialNumberIn(vpd);
}
