/** Work that can be cancelled. The client library would hide its Cancel button in the status bar. */

import * as vscode from "vscode";
import type {
  ProgressToken,
  WorkDoneProgressBegin,
  WorkDoneProgressEnd,
  WorkDoneProgressReport,
} from "vscode-languageclient/node";

type Step = WorkDoneProgressBegin | WorkDoneProgressReport | WorkDoneProgressEnd;

interface Notice {
  bar: vscode.Progress<{ message?: string; increment?: number }>;
  percentage: number;
  close(): void;
}

export class LongWork {
  private readonly notices = new Map<ProgressToken, Notice>();

  constructor(private readonly cancel: (token: ProgressToken) => void) {}

  /** Says whether it has shown the step. The library must see each end, to forget the token. */
  take(token: ProgressToken, step: Step): boolean {
    if (step.kind === "begin" && step.cancellable) {
      this.open(token, step.title);
      return true;
    }
    const notice = this.notices.get(token);
    if (notice && step.kind === "report") {
      const { message, percentage = notice.percentage } = step;
      notice.bar.report({ message, increment: percentage - notice.percentage });
      notice.percentage = percentage;
      return true;
    }
    notice?.close();
    this.notices.delete(token);
    return false;
  }

  clear(): void {
    for (const notice of this.notices.values()) notice.close();
    this.notices.clear();
  }

  private open(token: ProgressToken, title: string): void {
    const options = { title, location: vscode.ProgressLocation.Notification, cancellable: true };
    void vscode.window.withProgress(options, (bar, cancellation) => {
      cancellation.onCancellationRequested(() => this.cancel(token));
      return new Promise<void>((close) => this.notices.set(token, { bar, percentage: 0, close }));
    });
  }
}
