/** What this browser tab keeps through navigation and reloading. */
const PREFIX = "homolog-1"; // with the version of what is kept

export function recall<T>(key: string): T | null {
  return JSON.parse(sessionStorage.getItem(`${PREFIX}/${key}`) ?? "null");
}

export function remember(key: string, value: unknown): void {
  sessionStorage.setItem(`${PREFIX}/${key}`, JSON.stringify(value));
}
