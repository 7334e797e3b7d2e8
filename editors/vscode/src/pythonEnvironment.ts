/** The environment that the user has selected in the Python extension, if that is installed. */

import * as vscode from "vscode";

interface PythonApi {
  environments: {
    getActiveEnvironmentPath(): { path: string };
    onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
  };
}

export class PythonEnvironment implements vscode.Disposable {
  private api: PythonApi | undefined;
  private subscription: vscode.Disposable | undefined;

  /** The Python extension takes seconds to start, which the first check does not wait for. */
  constructor(onChange: () => void) {
    const extension = vscode.extensions.getExtension<PythonApi>("ms-python.python");
    extension?.activate().then(
      (api) => {
        this.api = api;
        this.subscription = api.environments.onDidChangeActiveEnvironmentPath(onChange);
        if (this.path) onChange();
      },
      () => undefined,
    );
  }

  get path(): string | undefined {
    const path = this.api?.environments.getActiveEnvironmentPath().path;
    return path && /[/\\]/.test(path) ? path : undefined;
  }

  dispose(): void {
    this.subscription?.dispose();
  }
}
