import { request } from "../api/http";

export interface NamedFile {
  name: string;
  file: File;
}

async function filesBelow(entry: FileSystemEntry): Promise<NamedFile[]> {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ name: entry.fullPath.slice(1), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: NamedFile[] = [];
  for (;;) {
    // A folder is listed a batch at a time.
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return found;
    found.push(...(await Promise.all(batch.map(filesBelow))).flat());
  }
}

export const chosenFiles = (files: FileList | null): NamedFile[] =>
  [...(files ?? [])].map((file) => ({ name: file.name, file }));

/** Folders keep their layout, by which formats are recognised. */
export async function droppedFiles(dropped: DataTransfer): Promise<NamedFile[]> {
  const entries = [...dropped.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.length > 0 ? (await Promise.all(entries.map(filesBelow))).flat() : chosenFiles(dropped.files);
}

/** Copies files into a new folder of the workspace for `use`. If either fails or is cancelled, nothing is left. */
export async function upload(
  files: NamedFile[],
  signal: AbortSignal,
  onProgress: (share: number) => void,
  use: (folder: string) => Promise<void> | void,
): Promise<void> {
  const id: string = await (await request("uploads", {}, { method: "POST" })).json();
  try {
    for (const [index, { name, file }] of files.entries()) {
      onProgress(index / files.length);
      await request(`uploads/${id}`, { name }, { method: "PUT", body: file, signal });
    }
    await use(await (await request(`uploads/${id}/finish`, {}, { method: "POST", signal })).json());
  } catch (error) {
    await request(`uploads/${id}`, {}, { method: "DELETE" }).catch(() => {});
    throw error;
  }
}
