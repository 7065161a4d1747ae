import { createHash } from 'node:crypto';

export function inventoryDigest(inventoryJson: string): string {
  return createHash('sha256').update(inventoryJson).digest('base64');
}
