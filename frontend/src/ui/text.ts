const LOCALE = "en";
const LISTED_NAMES = 8;
const BYTE_UNITS = ["B", "kB", "MB", "GB"];
const counts = new Intl.NumberFormat(LOCALE);
const figures = new Intl.NumberFormat(LOCALE, {
  maximumSignificantDigits: 3,
  maximumFractionDigits: 3,
  roundingPriority: "lessPrecision",
});
const significant = new Intl.NumberFormat(LOCALE, { maximumSignificantDigits: 2 });
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function formatCount(count: number, noun?: string): string {
  return counts.format(count) + (noun ? ` ${noun}${count === 1 ? "" : "s"}` : "");
}

export function formatList(names: string[]): string {
  return names.slice(0, LISTED_NAMES).join(", ") + (names.length > LISTED_NAMES ? ", …" : "");
}

export function formatNumber(value: number | null): string {
  return value === null ? "–" : figures.format(value);
}

export function formatShare(share: number): string {
  return `${Math.floor(100 * share + 1e-9)}%`; // rounding up would show 100% with something still missing
}

/** Two figures, however small the value: a file in metres has tiny distances. */
export function formatFigure(value: number | null): string {
  return value === null ? "–" : significant.format(value);
}

export function formatSmallShare(share: number): string {
  return `${formatFigure(100 * share)}%`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), BYTE_UNITS.length - 1);
  return `${figures.format(bytes / 1000 ** power)} ${BYTE_UNITS[power]}`;
}

export function formatMoment(moment: string | number): string {
  return moments.format(new Date(moment));
}
