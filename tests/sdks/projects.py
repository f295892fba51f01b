"""A user's project: an empty directory into which one built SDK is installed, with its driver."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

TESTS_DIRECTORY = Path(__file__).parent
ROOT = TESTS_DIRECTORY.parent.parent
# dist/ may also hold the packages of an earlier version.
SDK_VERSION = json.loads((ROOT / "sdks/typescript/package.json").read_bytes())["version"]
DOCUMENTED_URL = '"http://localhost:8000"'


def run_command(*command, cwd=ROOT, **options):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def extract_code_blocks(path, fence):
    return "\n".join(re.findall(rf"(?s)```{fence}\n(.*?)```", path.read_text()))


class Project:
    """A subclass's `install` sets `driver_command`, and `readme_command`, which takes the service's URL."""

    def __init__(self, directory):
        self.directory = directory
        run_command("make", f"sdk-{self.language}")
        shutil.copytree(TESTS_DIRECTORY / self.language, directory, dirs_exist_ok=True)
        example = extract_code_blocks(ROOT / "sdks" / self.language / "README.md", self.fence)
        self.install_package(example.replace(DOCUMENTED_URL, self.url_argument))

    def write_file(self, name, source):
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / name).write_text(source)
        return name


class InterpretedProject(Project):
    def run_scenario(self, scenario, url):
        run_command(
            *self.interpreter, f"scenarios{self.suffix}", scenario, url, cwd=self.directory, timeout=120
        )

    def list_type_errors(self, *files):
        result = subprocess.run([*self.checker, *files], cwd=self.directory, capture_output=True, text=True)
        assert result.returncode in (0, 1, 2), result.stderr
        return [line for line in result.stdout.splitlines() if "error" in line]


class TypeScriptProject(InterpretedProject):
    language, fence, suffix, url_argument = "typescript", "ts", ".ts", "process.argv[2]"
    interpreter = ("node",)
    checker = (
        *(ROOT / "node_modules/.bin/tsc", "--noEmit", "--strict", "--module", "nodenext"),
        *("--typeRoots", ROOT / "node_modules/@types", "--types", "node"),
    )

    def install_package(self, example):
        self.write_file("package.json", '{"type": "module"}')
        tarball = ROOT / f"dist/dicehall-sdk-{SDK_VERSION}.tgz"
        run_command("npm", "install", "--offline", tarball, cwd=self.directory)
        self.package_directory = self.directory / "node_modules/@dicehall/sdk"
        self.driver_command = "node", "driver.ts"
        self.readme_command = "node", self.write_file("readme.ts", example)


class PythonProject(InterpretedProject):
    language, fence, suffix, url_argument = "python", "python", ".py", "sys.argv[1]"

    def install_package(self, example):
        uv, python = ROOT / ".tools/bin/uv", self.directory / ".venv/bin/python"
        run_command(uv, "venv", "--python", sys.executable, cwd=self.directory)
        wheel = ROOT / f"dist/dicehall_sdk-{SDK_VERSION}-py3-none-any.whl"
        run_command(uv, "pip", "install", "--compile-bytecode", "--python", python, wheel, cwd=self.directory)
        self.package_directory = next(self.directory.glob(".venv/**/dicehall_sdk-*.dist-info/licenses"))
        self.interpreter = python, "-W", "error"
        self.checker = sys.executable, "-m", "mypy", "--strict", "--no-error-summary"
        self.checker += "--python-executable", python
        self.driver_command = *self.interpreter, "driver.py"
        self.readme_command = *self.interpreter, self.write_file("readme.py", f"import sys\n{example}")


class KotlinProject(Project):
    """Compiles all but the Retrofit interfaces and their `ApiClient`, since Debian has no Retrofit."""

    language, fence, url_argument = "kotlin", "kotlin", "arguments[0]"
    # Short-lived JVMs start faster without the optimizing compiler.
    jvm_options = "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"

    def install_package(self, example):
        run_command("make", "kotlin-toolchain")
        self.package_directory = ROOT / "sdks/kotlin/build"
        tools, sources = ROOT / ".tools/kotlin", self.package_directory / "src/main/kotlin/dicehall"
        jars = [*tools.glob("lib/kotlinx-*-jvm*.jar"), tools / "lib/kotlin-stdlib.jar"]
        jars += "/usr/share/java/okhttp.jar", "/usr/share/java/okio.jar"
        classpath = os.pathsep.join(map(str, [*jars, "program.jar"]))
        self.write_file("Readme.kt", example.replace("main()", "main(arguments: Array<String>)"))
        run_command(
            *(tools / "bin/kotlinc", *(f"-J{option}" for option in ("-Xmx2g", *self.jvm_options))),
            f"-Xplugin={tools}/lib/kotlinx-serialization-compiler-plugin.jar",
            *("-nowarn", "-cp", classpath, "-d", "program.jar", "Driver.kt", "Readme.kt"),
            *(sources / "models", *sources.glob("*.kt"), sources / "infrastructure/Serializer.kt"),
            *sources.glob("infrastructure/*Adapter.kt"),
            cwd=self.directory,
        )
        java = "java", *self.jvm_options, "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-cp", classpath
        self.driver_command, self.readme_command = (*java, "DriverKt"), (*java, "ReadmeKt")


class SwiftProject(Project):
    language, fence, url_argument = "swift", "swift", "CommandLine.arguments[1]"

    def install_package(self, example):
        self.package_directory = shutil.copytree(ROOT / "sdks/swift/build", self.directory / "Dicehall")
        self.write_file("Sources/Readme/main.swift", example)
        run_command("swift", "build", cwd=self.directory)
        run = "swift", "run", "--skip-build", "--quiet"
        self.driver_command, self.readme_command = (*run, "Driver"), (*run, "Readme")


PROJECT_CLASSES = {
    project.language: project for project in (TypeScriptProject, PythonProject, KotlinProject, SwiftProject)
}
