// Package jars finds a JVM project's libraries among those that Maven and Gradle have downloaded.
//
// Neither build can run for a language server: both write in the project, which is read-only there,
// and may need the network. So the coordinates are read from the build files as text, and followed
// through each library's POM (maven.apache.org/pom.html, "Dependencies"). Parents, BOMs and exclusions
// are not evaluated: where the stated version is unknown or absent, the newest downloaded one is taken.
// A build file chooses only among the caches' contents, and cannot name a path.
package jars

import (
	"cmp"
	"encoding/xml"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/proc"
	"paddock/internal/text"
)

// Caches are the folders of downloaded libraries. Either may be empty.
type Caches struct {
	// Maven is a local repository, and Gradle a caches/modules-2/files-2.1.
	Maven, Gradle string
}

// Dependency is a library's coordinates. Version may be empty.
type Dependency struct {
	Group    string `xml:"groupId"`
	Artifact string `xml:"artifactId"`
	Version  string `xml:"version"`
	Scope    string `xml:"scope"`
	Optional string `xml:"optional"`
}

var (
	coordinate = text.LazyPattern(`^\w[\w-]*(\.[\w-]+)*$`)
	// These are "group:artifact:version" in a script or a version catalog, and the form with named parts.
	gradleString = text.LazyPattern(`["']([\w.-]+):([\w.-]+)(?::([^"':@\s]+))?[^"'\s]*["']`)
	gradleNamed  = text.LazyPattern(`group\s*[:=]\s*["']([\w.-]+)["']\s*,\s*name\s*[:=]\s*["']([\w.-]+)["'](?:\s*,\s*version\s*[:=]\s*["']([^"']+))?`)
)

// Declared reads the dependencies in a pom.xml, a Gradle script or a version catalog.
func Declared(name, content string) (dependencies []Dependency) {
	if path.Ext(name) == ".xml" {
		return inPOM(content)
	}
	for _, match := range append(gradleString().FindAllStringSubmatch(content, -1), gradleNamed().FindAllStringSubmatch(content, -1)...) {
		dependencies = append(dependencies, Dependency{Group: match[1], Artifact: match[2], Version: match[3]})
	}
	return dependencies
}

func inPOM(content string) []Dependency {
	var pom struct {
		Dependency
		Parent     Dependency `xml:"parent"`
		Properties struct {
			All []struct {
				XMLName xml.Name
				Value   string `xml:",chardata"`
			} `xml:",any"`
		} `xml:"properties"`
		Dependencies []Dependency `xml:"dependencies>dependency"`
	}
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(content, "?")))
	// Coordinates are ASCII in every encoding that POMs declare.
	decoder.Strict, decoder.CharsetReader = false, func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	_ = decoder.Decode(&pom) // what was read before an error still counts
	pairs := []string{"${project.groupId}", cmp.Or(pom.Group, pom.Parent.Group), "${project.version}", cmp.Or(pom.Version, pom.Parent.Version)}
	for _, property := range pom.Properties.All {
		pairs = append(pairs, "${"+property.XMLName.Local+"}", text.Clip(strings.TrimSpace(property.Value), 200))
	}
	properties := strings.NewReplacer(pairs...)
	for i := range pom.Dependencies {
		d := &pom.Dependencies[i]
		for _, field := range []*string{&d.Group, &d.Artifact, &d.Version} {
			*field = properties.Replace(text.Clip(strings.TrimSpace(*field), 200))
		}
	}
	return pom.Dependencies
}

// Resolve gives the jars of the dependencies and of theirs. As in Maven, the nearest mention of a
// library decides its version.
func (c Caches) Resolve(dependencies []Dependency) (found []string) {
	const mostJars = 1000
	seen := map[[2]string]bool{}
	for queue := slices.Clone(dependencies); len(queue) > 0 && len(found) < mostJars; queue = queue[1:] {
		d := queue[0]
		if seen[[2]string{d.Group, d.Artifact}] || !coordinate().MatchString(d.Group) || !coordinate().MatchString(d.Artifact) {
			continue
		}
		seen[[2]string{d.Group, d.Artifact}] = true
		jar, pom := c.locate(d)
		if jar != "" {
			found = append(found, jar)
		}
		for _, next := range inPOM(proc.ReadInstalled(pom)) {
			if next.Optional != "true" && (next.Scope == "" || next.Scope == "compile") {
				queue = append(queue, next)
			}
		}
	}
	return found
}

// locate prefers a version with a jar. One that only gathers other libraries has just a POM.
func (c Caches) locate(d Dependency) (jar, pom string) {
	var folders, stated []string
	for _, place := range [][2]string{{c.Maven, strings.ReplaceAll(d.Group, ".", "/")}, {c.Gradle, d.Group}} {
		if place[0] == "" {
			continue
		}
		above := filepath.Join(place[0], place[1], d.Artifact)
		for _, version := range proc.ListInstalled(above) {
			folders = append(folders, filepath.Join(above, version))
			if version == d.Version {
				stated = append(stated, filepath.Join(above, version))
			}
		}
	}
	for _, folder := range append(stated, folders...) {
		name := d.Artifact + "-" + filepath.Base(folder)
		if jar := fileIn(folder, name+".jar"); jar != "" {
			return jar, fileIn(folder, name+".pom")
		}
		pom = cmp.Or(pom, fileIn(folder, name+".pom"))
	}
	return "", pom
}

// fileIn looks one level down too, as Gradle keeps each file in a folder named for its hash.
func fileIn(folder, name string) string {
	for _, below := range append([]string{"."}, proc.ListInstalled(folder)...) {
		file := filepath.Join(folder, below, name)
		if _, found := proc.Installed(file); found {
			return file
		}
	}
	return ""
}
