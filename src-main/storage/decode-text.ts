const SAMPLE_BYTES = 512;

/** Our files are nearly all ASCII, so UTF-16 without a mark shows as a zero in every other byte. */
function wideEncodingOf(bytes: Uint8Array): string | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be';
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const zerosAt = (parity: number) => sample.filter((byte, index) => byte === 0 && index % 2 === parity).length;
  const lead = zerosAt(1) - zerosAt(0);
  if (Math.abs(lead) * 8 <= sample.length) return undefined;
  return lead > 0 ? 'utf-16le' : 'utf-16be';
}

/** Reads a user's text file: UTF-8 or UTF-16, with or without a byte-order mark, else Windows-1252. Line ends stay. */
export function decodeText(bytes: Uint8Array): string {
  const wide = wideEncodingOf(bytes);
  if (wide) return new TextDecoder(wide).decode(bytes);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    const marked = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
    return new TextDecoder(marked ? 'utf-8' : 'windows-1252').decode(bytes);
  }
}
