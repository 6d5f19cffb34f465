import { blobId } from '../../src/vfs/changeset.ts';

/** Blobs in memory, for tests of the workspace that need no store. */
export function memoryBlobs() {
  const contents = new Map();
  return {
    read: async (oid) => contents.get(oid) ?? Promise.reject(new Error(`No blob ${oid}`)),
    async write(bytes) {
      contents.set(blobId(bytes), bytes);
      return blobId(bytes);
    },
  };
}
