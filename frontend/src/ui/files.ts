import { formatBytes } from "./text";

export function hasSuffix({ name }: File, suffixes: string[]): boolean {
  return suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
}

/** The same for a file that is chosen twice. */
export function identity({ name, size, lastModified }: File): string {
  return JSON.stringify([name, size, lastModified]);
}

/** Why the service would refuse a file, told before it is sent. */
export function objection(file: File, limitBytes: number, suffixes?: string[]): string | undefined {
  if (suffixes && !hasSuffix(file, suffixes)) {
    return `${file.name} cannot be used here. Save it as one of ${suffixes.join(" ")}.`;
  }
  if (file.size > limitBytes) {
    return `${file.name} is ${formatBytes(file.size)}; the limit is ${formatBytes(limitBytes)}. Reduce it and try again.`;
  }
}

/** What was dropped. A folder stands for the files in it that `wanted` accepts, named with the folder. */
export async function droppedFiles(
  transfer: DataTransfer,
  wanted: (file: File) => boolean,
  isDeep = false,
): Promise<File[]> {
  const groups = [...transfer.items].map((item) => {
    const entry = item.webkitGetAsEntry();
    if (!entry?.isDirectory) return item.getAsFile() ?? [];
    return filesIn(entry as FileSystemDirectoryEntry, isDeep).then((files) => files.filter(wanted));
  });
  return (await Promise.all(groups)).flat();
}

export function save(content: Blob, name: string): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

async function filesIn(folder: FileSystemDirectoryEntry, isDeep: boolean): Promise<File[]> {
  const reader = folder.createReader();
  const next = () => new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
  const entries: FileSystemEntry[] = [];
  for (let some = await next(); some.length; some = await next()) entries.push(...some); // 100 at a time
  const shown = entries.filter(({ name }) => !name.startsWith(".")).sort((a, b) => a.name.localeCompare(b.name));
  const groups = shown.map(async (entry) => {
    if (entry.isDirectory) return isDeep ? filesIn(entry as FileSystemDirectoryEntry, isDeep) : [];
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return new File([file], entry.fullPath.slice(1), file);
  });
  return (await Promise.all(groups)).flat();
}
