package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
)

// pack writes the files, without their directories, to an archive. The archive is a zip if its name ends in .zip, and a
// gzipped tar otherwise.
func pack(archive string, files ...string) (err error) {
	out, err := os.Create(archive)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()

	if strings.HasSuffix(archive, ".zip") {
		zipped := zip.NewWriter(out)
		return errors.Join(addFiles(files, func(info fs.FileInfo) (io.Writer, error) {
			header := &zip.FileHeader{Name: info.Name(), Method: zip.Deflate}
			header.SetMode(info.Mode())
			return zipped.CreateHeader(header)
		}), zipped.Close())
	}
	gzipped := gzip.NewWriter(out)
	tarred := tar.NewWriter(gzipped)
	return errors.Join(addFiles(files, func(info fs.FileInfo) (io.Writer, error) {
		header := &tar.Header{Name: info.Name(), Size: info.Size(), Mode: int64(info.Mode().Perm())}
		return tarred, tarred.WriteHeader(header)
	}), tarred.Close(), gzipped.Close())
}

func addFiles(files []string, begin func(fs.FileInfo) (io.Writer, error)) error {
	for _, path := range files {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		entry, err := begin(info)
		if err != nil {
			return err
		}
		if _, err := entry.Write(data); err != nil {
			return err
		}
	}
	return nil
}
