package files

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadTexts returns the text of each file or of standard input. It returns an error if they total more than limit
// bytes.
func ReadTexts(paths []string, stdin io.Reader, limit int64) (texts []string, err error) {
	remaining := limit
	for _, path := range paths {
		text, err := readText(path, stdin, limit)
		remaining -= int64(len(text))
		if err == nil && remaining < 0 {
			err = tooLarge(limit)
		}
		if err != nil {
			return nil, readError(path, err)
		}
		texts = append(texts, string(text))
	}
	return texts, nil
}

func readText(path string, stdin io.Reader, limit int64) ([]byte, error) {
	if path == Stdin {
		return ReadText(stdin, limit)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge(limit)
	}
	return ReadText(file, limit)
}

func tooLarge(limit int64) error {
	return fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
}

// These limits guard against a gzip bomb. Real snapshots and manifests expand about 30 times, so a file is rejected if
// it has expanded more than maxExpansion times once it exceeds expansionCheckedFrom bytes.
const (
	maxExpansion         = 200
	expansionCheckedFrom = 32 << 20
)

const gzipMagic = "\x1f\x8b"

// ReadText reads all of r and returns it as UTF-8. It decompresses gzip, removes a byte order mark and
// converts UTF-16. It returns an error if the result is larger than limit bytes.
func ReadText(r io.Reader, limit int64) ([]byte, error) {
	raw := &io.LimitedReader{R: r, N: math.MaxInt64}
	buffered := bufio.NewReader(raw)
	if magic, _ := buffered.Peek(len(gzipMagic)); string(magic) == gzipMagic {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("gzip: %w", err)
		}
		buffered = bufio.NewReader(unzipped)
	}
	decoded := transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))

	// The text is read in pieces and joined at the end, so that rejecting a large input takes no more memory than the
	// limit.
	const pieceBytes = 1 << 20
	var pieces [][]byte
	var total int64
	for {
		piece, err := io.ReadAll(io.LimitReader(decoded, pieceBytes))
		total += int64(len(piece))
		rawBytesRead := math.MaxInt64 - raw.N
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errors.New("it is cut off")
		case err != nil:
			return nil, err
		case total > limit:
			return nil, tooLarge(limit)
		case total > expansionCheckedFrom && total/maxExpansion > rawBytesRead:
			return nil, fmt.Errorf("gzip expands it more than %d times, which is the limit", maxExpansion)
		case len(piece) == 0:
			return bytes.Join(pieces, nil), nil
		}
		pieces = append(pieces, piece)
	}
}
