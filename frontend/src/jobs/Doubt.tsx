import type { Summary } from "../api/types";
import { Notice } from "../ui/Notice";

const GENERAL_DOUBT = "This map may be wrong. Look at it before you use it.";

/** It stands above the viewer and the tabs, so that no view of a doubtful result lacks it. */
export function Doubt({ summary: { is_doubtful, doubt, matched } }: { summary: Summary }) {
  if (!is_doubtful) return null;
  return (
    <Notice tone="warning" title={matched ? "Check this result" : "Nothing was matched"}>
      {doubt || GENERAL_DOUBT}
    </Notice>
  );
}
