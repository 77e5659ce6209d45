' What xlwings cannot read on both Windows and Mac. Nothing here changes the workbook or needs it unprotected.
Option Explicit
Option Private Module

' One fact a line: a word, then numbers counted from 1.
Public Function DescribeSheet(ByVal ws As Worksheet) As String
    Dim facts As New Collection, used As Range, part As Range, table As ListObject, marker As Name
    Dim bottom As Long, rightmost As Long, c As Long, formulas As Variant
    Set used = ws.UsedRange
    bottom = LastFilled(ws, LastRow(used), LastColumn(used), True)
    rightmost = LastFilled(ws, LastRow(used), LastColumn(used), False)
    facts.Add "size " & bottom & " " & rightmost
    For c = 1 To rightmost
        Set part = Block(ws, 1, c, bottom, c)
        If Application.WorksheetFunction.CountA(part) > 0 Then
            formulas = part.HasFormula  ' Null for a mix
            If IsNull(formulas) Then formulas = True
            If formulas Then facts.Add "busy " & c & " " & c
            If ws.Evaluate("SUMPRODUCT(--ISERROR(" & part.Address(True, True, Application.ReferenceStyle) & "))") > 0 Then facts.Add "errors " & c
        End If
    Next
    For Each table In ws.ListObjects
        facts.Add "busy " & table.Range.Column & " " & LastColumn(table.Range)
    Next
    For Each marker In ws.Names
        facts.Add "name " & BareName(marker.Name) & " " & ColumnOf(marker, ws)
    Next
    AddMerged facts, ws, used.Row, used.Column, LastRow(used), LastColumn(used)
    DescribeSheet = JoinLines(facts)
End Function

' The last row or column with content, by halving. UsedRange counts formats, and Find skips filtered rows.
Private Function LastFilled(ByVal ws As Worksheet, ByVal bottom As Long, ByVal rightmost As Long, ByVal downwards As Boolean) As Long
    Dim low As Long, high As Long, middle As Long, rest As Range
    If downwards Then high = bottom Else high = rightmost
    Do While low < high
        middle = (low + high + 1) \ 2
        If downwards Then
            Set rest = Block(ws, middle, 1, high, rightmost)
        Else
            Set rest = Block(ws, 1, middle, bottom, high)
        End If
        If Application.WorksheetFunction.CountA(rest) > 0 Then low = middle Else high = middle - 1
    Loop
    LastFilled = low
End Function

' 0 unless the name points at cells of this sheet.
Private Function ColumnOf(ByVal marker As Name, ByVal ws As Worksheet) As Long
    Dim target As Range
    On Error Resume Next
    Set target = marker.RefersToRange
    On Error GoTo 0
    If target Is Nothing Then Exit Function
    If target.Worksheet.Name = ws.Name Then ColumnOf = target.Column
End Function

' Halves the area until each part has no merged cell, or lies within one.
Private Sub AddMerged(ByVal facts As Collection, ByVal ws As Worksheet, ByVal row1 As Long, ByVal column1 As Long, ByVal row2 As Long, ByVal column2 As Long)
    Dim merged As Variant, corner As Range, middle As Long
    merged = Block(ws, row1, column1, row2, column2).MergeCells
    If IsNull(merged) Then merged = True
    If Not merged Then Exit Sub
    Set corner = ws.Cells(row1, column1).MergeArea
    If LastRow(corner) >= row2 And LastColumn(corner) >= column2 Then
        If corner.Row = row1 And corner.Column = column1 Then facts.Add "merged " & row1 & " " & column1 & " " & LastRow(corner) & " " & LastColumn(corner)
    ElseIf row2 > row1 Then
        middle = (row1 + row2) \ 2
        AddMerged facts, ws, row1, column1, middle, column2
        AddMerged facts, ws, middle + 1, column1, row2, column2
    Else
        middle = (column1 + column2) \ 2
        AddMerged facts, ws, row1, column1, row2, middle
        AddMerged facts, ws, row1, middle + 1, row2, column2
    End If
End Sub

' A column of two cells or more, one a line, each after a letter for its kind.
' For columns that hold errors: reading those directly drops cells on a Mac, or crashes Excel.
Public Function CellsAsText(ByVal part As Range) As String
    Dim shown As Variant, exact As Variant, texts() As String, r As Long
    shown = part.Value
    exact = part.Value2
    ReDim texts(1 To UBound(shown, 1))
    For r = 1 To UBound(shown, 1)
        Select Case VarType(shown(r, 1))
            Case vbEmpty
                texts(r) = "s"
            Case vbString
                texts(r) = "s" & Replace(Replace(Replace(shown(r, 1), "%", "%25"), vbLf, "%0A"), vbCr, "%0D")
            Case vbError
                texts(r) = "e" & Right$(CStr(shown(r, 1)), 4)
            Case vbBoolean
                If shown(r, 1) Then texts(r) = "b1" Else texts(r) = "b0"
            Case vbDate
                texts(r) = "d" & Digits(CDbl(shown(r, 1)))
            Case Else
                texts(r) = "n" & Digits(exact(r, 1))
        End Select
    Next
    CellsAsText = Join(texts, vbLf)
End Function

' Str writes a point in every locale, but only 15 digits, so what it rounds away follows.
Private Function Digits(ByVal amount As Double) As String
    Digits = Str$(amount) & " " & Str$(amount - Val(Str$(amount)))
End Function

' The active sheet's name, the active row, then the first and last row of each visible run of selected rows.
Public Function DescribeSelection(ByVal book As Workbook) As String
    Dim facts As New Collection, chosen As Range, showing As Range, part As Range
    If TypeName(book.ActiveSheet) <> "Worksheet" Then Refuse "Go to the sheet that holds the ledger, then try again."
    facts.Add book.ActiveSheet.Name
    Set chosen = book.Windows(1).RangeSelection
    facts.Add CStr(book.Windows(1).ActiveCell.Row)
    Set chosen = Application.Intersect(chosen.EntireRow, book.ActiveSheet.UsedRange.EntireRow)
    If Not chosen Is Nothing Then Set showing = VisibleCells(chosen)
    If Not showing Is Nothing Then
        For Each part In showing.Areas
            facts.Add part.Row & " " & LastRow(part)
        Next
    End If
    DescribeSelection = JoinLines(facts)
End Function

' Nothing when all are hidden. Give it whole rows: for a single cell, SpecialCells searches the whole sheet.
Public Function VisibleCells(ByVal wholeRows As Range) As Range
    On Error Resume Next
    Set VisibleCells = wholeRows.SpecialCells(xlCellTypeVisible)
    Err.Clear
End Function

Private Function JoinLines(ByVal facts As Collection) As String
    Dim texts() As String, fact As Variant, i As Long
    ReDim texts(1 To facts.Count)
    For Each fact In facts
        i = i + 1
        texts(i) = fact
    Next
    JoinLines = Join(texts, vbLf)
End Function
