' Brings report sheets in from the scratch workbook.
Option Explicit
Option Private Module

Private earlier As Worksheet  ' the sheet that was placed last, as it was before

' An existing sheet is refilled, not replaced: deleting it would turn every formula that points at it into #REF!.
' Its charts and pictures stay where they are.
Public Sub PlaceSheet(ByVal book As Workbook, ByVal sheetName As String, ByVal drawn As Worksheet, ByVal hide As Boolean, ByVal filtered As String)
    Dim target As Worksheet, staged As Worksheet, wasVisible As Long, wasFiltered As String
    Set target = FindSheet(book, sheetName)
    Set staged = CopySheet(drawn, book)
    If target Is Nothing Then
        Undo.Add Array("new sheet", staged)
        staged.Name = sheetName
        Set target = staged
    Else
        Leftovers.Add staged
        wasVisible = target.Visible
        If target.AutoFilterMode Then wasFiltered = target.AutoFilter.Range.Address
        target.Visible = xlSheetVisible
        Set earlier = CopySheet(target, book)
        Leftovers.Add earlier
        Undo.Add Array("old sheet", target, earlier, wasVisible, wasFiltered)
        DropCopiedNames earlier, target
        earlier.AutoFilterMode = False
        Refill target, staged, filtered
    End If
    If hide Then target.Visible = xlSheetHidden
End Sub

' Each workbook name that points at a sheet becomes a local name of its copy, and could take a later definition.
Private Sub DropCopiedNames(ByVal backup As Worksheet, ByVal original As Worksheet)
    Dim i As Long
    For i = backup.Names.Count To 1 Step -1
        If FindName(original, BareName(backup.Names(i).Name)) Is Nothing Then backup.Names(i).Delete
    Next
End Sub

' Copy returns nothing, and puts the copy before any hidden sheets at the end, so it is found by its new name.
Private Function CopySheet(ByVal source As Worksheet, ByVal book As Workbook) As Worksheet
    Dim known As String, ws As Worksheet
    For Each ws In book.Worksheets
        known = known & "/" & ws.Name & "/"
    Next
    source.Copy After:=book.Sheets(book.Sheets.Count)
    For Each ws In book.Worksheets
        If InStr(known, "/" & ws.Name & "/") = 0 Then Set CopySheet = ws
    Next
End Function

Public Sub DeleteSheet(ByVal ws As Worksheet)
    ws.Visible = xlSheetVisible  ' a very hidden sheet cannot be deleted
    ws.Delete
End Sub

' Gives the target the cells of the source, a sheet of the same workbook. `filtered` is the filter's address, or "".
Public Sub Refill(ByVal target As Worksheet, ByVal source As Worksheet, ByVal filtered As String)
    target.Visible = xlSheetVisible
    source.AutoFilterMode = False  ' under a filter, Copy and Clear reach only the visible rows
    target.AutoFilterMode = False
    target.Cells.EntireRow.Hidden = False
    target.Cells.Clear
    CopyCells source.Cells, target.Cells(1, 1)
    If filtered <> "" Then target.Range(filtered).AutoFilter
End Sub

' Brings a person's cell back from before the refill, with its format, link and comment.
' Where the new drawing has a value for the cell, that value stays.
Public Sub CarryCell(ByVal target As Range, ByVal oldAddress As String, ByVal keepValue As Boolean)
    Dim newValue As Variant, newFormula As String
    newValue = target.Value2
    If target.HasFormula Then newFormula = target.Formula
    On Error GoTo failed
    CopyCells earlier.Range(oldAddress).MergeArea, target
    If Not keepValue Then Exit Sub
    If newFormula = "" Then SetValue target, newValue Else target.Formula = newFormula
    Exit Sub
failed:
    Refuse Failure(Err.Number, Err.Description, PlaceOf(target.Worksheet.Range(oldAddress)) & ": what you added there could not be kept. Move it to a sheet of your own.")
End Sub

' Without the charts and pictures over them.
Private Sub CopyCells(ByVal source As Range, ByVal corner As Range)
    Application.CopyObjectsWithCells = False
    source.Copy Destination:=corner
    Application.CopyObjectsWithCells = True
End Sub

' Clearing the sheet's cells would take these with it.
Public Sub RequireNoTables(ByVal ws As Worksheet)
    If ws.ListObjects.Count > 0 Then Refuse PlaceOf(ws.ListObjects(1).Range) & " has a Table, which would be lost. Click Table Design, Convert to Range, or move it to a sheet of your own."
    If ws.PivotTables.Count > 0 Then Refuse PlaceOf(ws.PivotTables(1).TableRange2) & " has a pivot table, which would be lost. Move it to a sheet of your own."
End Sub

' A refill cannot bring these back.
Public Sub AskBeforeLosingFormats(ByVal ws As Worksheet, ByVal ourColumns As String, ByVal ourOptions As String)
    Dim found As String
    If HasPersonsDropDown(ws, ourColumns, ourOptions) Then found = "a drop-down"
    If ws.Cells.FormatConditions.Count > 0 Then found = "conditional formatting"
    If found = "" Then Exit Sub
    found = "Sheet """ & ws.Name & """ has " & found & " of yours, which the buttons cannot keep. The fpa-xl command keeps it."
    If Not Confirmed(found & vbLf & vbLf & "Go on, and lose it?") Then Refuse "Nothing was written. " & found
End Sub

' Ours are known by their title. On a sheet from release 0.2.0 none has one, so there ours are those in `ourColumns`,
' such as " 14 15 ", that offer what ours do.
Private Function HasPersonsDropDown(ByVal ws As Worksheet, ByVal ourColumns As String, ByVal ourOptions As String) As Boolean
    Dim validated As Range, part As Range, r As Long, c As Long, titled As Boolean, untitled As Boolean
    On Error Resume Next  ' to find none is an error
    Set validated = ws.Cells.SpecialCells(xlCellTypeAllValidation)
    On Error GoTo 0
    If validated Is Nothing Then Exit Function
    For Each part In validated.Areas
        For c = part.Column To LastColumn(part)
            For r = part.Row To LastRow(part)
                If ws.Cells(r, c).Validation.ErrorTitle = OUR_DROP_DOWN Then
                    titled = True
                Else
                    untitled = True
                    If InStr(ourColumns, " " & c & " ") = 0 Or Not OffersOurs(ws.Cells(r, c).Validation, ourOptions) Then HasPersonsDropDown = True
                End If
                If titled And untitled Then HasPersonsDropDown = True
                If HasPersonsDropDown Then Exit Function
            Next
        Next
    Next
End Function

' Ours list a hidden column from its second row, the hidden chart, or some of `ourOptions`, such as ",Right,Wrong,".
Private Function OffersOurs(ByVal rule As Object, ByVal ourOptions As String) As Boolean
    Dim offered As Variant
    If rule.Type <> xlValidateList Then Exit Function
    OffersOurs = True
    If rule.Formula1 Like "=$*$2*" Or rule.Formula1 Like "='FPA Accounts *" Then Exit Function
    For Each offered In Split(Replace(rule.Formula1, ";", ","), ",")  ' Excel gives the user's own list separator
        If InStr(ourOptions, "," & offered & ",") = 0 Then OffersOurs = False
    Next
End Function
