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

/** What was dropped. A folder stands for its files, named with the folder. Those that are not `wanted` are left. */
export async function droppedFiles(
  transfer: DataTransfer,
  wanted: (file: File) => boolean,
  isDeep = false,
): Promise<{ taken: File[]; left: File[] }> {
  const unwanted = new Set<File>();
  const groups = [...transfer.items].map(async (item) => {
    const entry = item.webkitGetAsEntry();
    if (!entry?.isDirectory) return item.getAsFile() ?? [];
    const files = await filesIn(entry as FileSystemDirectoryEntry, isDeep);
    for (const file of files) if (!wanted(file)) unwanted.add(file);
    return files;
  });
  return { taken: (await Promise.all(groups)).flat().filter((file) => !unwanted.has(file)), left: [...unwanted] };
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
